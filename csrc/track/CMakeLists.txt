find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(zstgan_track STATIC appearance.cpp flow_warp.cpp motion.cpp tracker.cpp)
add_library(zstgan::track ALIAS zstgan_track)
target_link_libraries(zstgan_track PUBLIC zstgan::segment PRIVATE OpenMP::OpenMP_CXX)
