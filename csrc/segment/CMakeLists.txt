find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(zstgan_segment STATIC colours.cpp crops.cpp find.cpp isolate.cpp look.cpp regions.cpp user_masks.cpp)
add_library(zstgan::segment ALIAS zstgan_segment)
target_link_libraries(zstgan_segment PUBLIC zstgan::ops PRIVATE OpenMP::OpenMP_CXX)
