# The CUDA kernels and their binding, built for the CPU against cuda_runtime.h in this folder.
cmake_minimum_required(VERSION 3.22)
project(zstgan_cuda_shim LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
find_package(CUDAToolkit REQUIRED)
find_package(Threads REQUIRED)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

cmake_path(SET csrc NORMALIZE "${PROJECT_SOURCE_DIR}/../../../csrc")
file(GLOB kernels CONFIGURE_DEPENDS "${csrc}/ops/cuda/*.cu")
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
include_directories("${PROJECT_SOURCE_DIR}" "${csrc}")
include_directories(SYSTEM ${CUDAToolkit_INCLUDE_DIRS})
add_compile_options(-Wall -Wextra -Werror -Wno-unknown-pragmas)
link_libraries(Threads::Threads)

pybind11_add_module(_cuda NO_EXTRAS "${csrc}/python/cuda_module.cpp" ${kernels})
target_compile_definitions(_cuda PRIVATE "ZSTGAN_CUDA_BUILD=\"the CPU shim\"")

function(add_sanitized name sanitizers)
  add_executable(${name} exercise.cpp ${kernels})
  target_compile_options(${name} PRIVATE -g1 -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  target_link_options(${name} PRIVATE -fsanitize=${sanitizers})
endfunction()

add_sanitized(find_races thread)
# A 16-byte access that is not aligned is a fault on a GPU.
add_sanitized(find_bad_accesses address,alignment,signed-integer-overflow)
