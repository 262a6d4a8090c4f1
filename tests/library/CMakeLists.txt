# Programs that use an installed libzstgan as an application does. The tests beside them run them.
cmake_minimum_required(VERSION 3.22)
project(zstgan_tests LANGUAGES C CXX)

find_package(zstgan REQUIRED)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

add_executable(from_c from_c.c)
set_target_properties(from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(from_c PRIVATE zstgan::zstgan)

foreach(program answer contracts subject_contracts)
  add_executable(${program} ${program}.cpp)
  set_target_properties(${program} PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
  target_link_libraries(${program} PRIVATE zstgan::zstgan)
endforeach()

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND AND NOT CMAKE_CROSSCOMPILING)
  add_executable(on_device on_device.cpp)
  target_link_libraries(on_device PRIVATE zstgan::zstgan CUDA::cudart)
endif()
