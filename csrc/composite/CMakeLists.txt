find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(zstgan_composite STATIC cells.cpp composite.cpp detail.cpp face.cpp layer.cpp light.cpp matte.cpp
            seams.cpp spared.cpp)
add_library(zstgan::composite ALIAS zstgan_composite)
target_link_libraries(zstgan_composite PUBLIC zstgan::segment PRIVATE OpenMP::OpenMP_CXX)
