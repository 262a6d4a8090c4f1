find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(zstgan_subjects STATIC
  coat.cpp colours.cpp find.cpp follow.cpp isolate.cpp look.cpp motion.cpp paste.cpp regions.cpp squares.cpp
  stencils.cpp trace.cpp)
add_library(zstgan::subjects ALIAS zstgan_subjects)
target_link_libraries(zstgan_subjects PUBLIC zstgan::ops PRIVATE OpenMP::OpenMP_CXX)
