# A project of its own, to copy. Configure it with -DCMAKE_PREFIX_PATH=<where libzstgan is installed>.
cmake_minimum_required(VERSION 3.22)
project(zstgan_example LANGUAGES CXX)

find_package(zstgan REQUIRED)

# For image files; libzstgan itself takes pixels. On Debian and Ubuntu: libstb-dev libexif-dev pkg-config.
find_package(PkgConfig REQUIRED)
pkg_check_modules(image_files REQUIRED IMPORTED_TARGET stb libexif)

add_executable(translate translate.cpp image_file.cpp)
target_link_libraries(translate PRIVATE zstgan::zstgan PkgConfig::image_files)
