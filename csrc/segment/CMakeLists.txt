find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(zstgan_segment STATIC
  colour_model.cpp colours.cpp crops.cpp find.cpp instances.cpp isolate.cpp regions.cpp segmenter.cpp strays.cpp user_masks.cpp)
add_library(zstgan::segment ALIAS zstgan_segment)
target_link_libraries(zstgan_segment PUBLIC zstgan::ops PRIVATE OpenMP::OpenMP_CXX)
