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

if(CMAKE_CROSSCOMPILING)
  return()
endif()

# These test the library's insides, which it does not export, so they compile its sources.
function(add_insider program)
  add_executable(${program} ${program}.cpp ${ARGN})
  target_compile_features(${program} PRIVATE cxx_std_20)
  target_include_directories(${program} PRIVATE ../../csrc ../../csrc/runtime/include)
endfunction()

find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
set(runtime ../../csrc/runtime)
add_insider(internals ${runtime}/batcher.cpp ${runtime}/engine_cache.cpp ${runtime}/files.cpp)
target_link_libraries(internals PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto Threads::Threads)

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  add_insider(find_gpu)
  target_link_libraries(find_gpu PRIVATE CUDA::cudart)
  add_library(old_driver SHARED old_driver.c)
  set_target_properties(old_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY old_driver)

  add_executable(on_device on_device.cpp)
  target_link_libraries(on_device PRIVATE zstgan::zstgan CUDA::cudart)
endif()
