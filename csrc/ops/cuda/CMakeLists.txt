# nvcc is slow, so a plain CMake build calls it only on a machine with a GPU. setup.py asks wherever it runs.
find_program(ZSTGAN_NVIDIA_SMI nvidia-smi)
string(COMPARE NOTEQUAL "${ZSTGAN_NVIDIA_SMI}" ZSTGAN_NVIDIA_SMI-NOTFOUND has_gpu)
option(ZSTGAN_CUDA_KERNELS "Build the CUDA kernels of zstgan._cuda, if nvcc is found" ${has_gpu})
if(NOT ZSTGAN_CUDA_KERNELS OR NOT ZSTGAN_PYTHON)
  return()
endif()

find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda
             PATH_SUFFIXES bin)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "nvcc was not found, so GPUs will run the plain-torch ops")
  unset(CMAKE_CUDA_COMPILER CACHE)
  return()
endif()
execute_process(
  COMMAND "${CMAKE_CUDA_COMPILER}" -std=c++20 -E -x cu /dev/null
  RESULT_VARIABLE nvcc_fails
  ERROR_VARIABLE nvcc_complaint
  OUTPUT_QUIET)
if(nvcc_fails OR CMAKE_VERSION VERSION_LESS 3.25.2)
  message(WARNING "GPUs will run the plain-torch ops. The CUDA kernels need CMake 3.25.2, and nvcc 12 with a g++ "
                  "that it supports. ${nvcc_complaint}")
  return()
endif()

# Machine code runs on later chips of its generation, except on Jetsons (87, 110). Newer GPUs compile the PTX.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" architectures "${known}")
  list(FILTER architectures INCLUDE REGEX "^(75|80|87|90|100|110|120)$")
  list(SORT architectures COMPARE NATURAL)
  list(POP_BACK architectures newest)
  list(TRANSFORM architectures APPEND -real)
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} ${newest} CACHE STRING "GPU architectures")
endif()
enable_language(CUDA)

add_library(zstgan_cuda_ops OBJECT instance_norm.cu penalty.cu queue.cu)
target_include_directories(zstgan_cuda_ops PUBLIC "${PROJECT_SOURCE_DIR}/csrc")
set_target_properties(zstgan_cuda_ops PROPERTIES CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden)
target_compile_options(zstgan_cuda_ops PRIVATE --threads=0 -Xptxas=--warn-on-spills,--warn-on-local-memory-usage)
if(ZSTGAN_WERROR)
  target_compile_options(zstgan_cuda_ops PRIVATE --Werror=all-warnings)
endif()

# The CUDA runtime is linked statically, so the module imports without a driver and beside any torch.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
pybind11_add_module(_cuda NO_EXTRAS "${PROJECT_SOURCE_DIR}/csrc/python/cuda_module.cpp")
target_link_libraries(_cuda PRIVATE zstgan_cuda_ops)
set_target_properties(_cuda PROPERTIES CUDA_RUNTIME_LIBRARY Static)
list(JOIN CMAKE_CUDA_ARCHITECTURES ", " built_for)
string(REPLACE "-real" "" built_for "${built_for}")
target_compile_definitions(
  _cuda PRIVATE "ZSTGAN_CUDA_BUILD=\"CUDA ${CMAKE_CUDA_COMPILER_VERSION} for architectures ${built_for}\"")
install(TARGETS _cuda LIBRARY DESTINATION zstgan COMPONENT python)
