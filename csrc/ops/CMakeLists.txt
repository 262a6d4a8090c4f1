find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(zstgan_ops STATIC
  cpu/bottleneck.cpp cpu/convolution.cpp cpu/feature_map.cpp cpu/filters.cpp
  cpu/framing.cpp cpu/instance_norm.cpp cpu/instruction_set.cpp cpu/penalty.cpp cpu/restore.cpp
  cpu/winograd.cpp)
add_library(zstgan::ops ALIAS zstgan_ops)
target_include_directories(zstgan_ops PUBLIC "${PROJECT_SOURCE_DIR}/csrc")
target_link_libraries(zstgan_ops PRIVATE OpenMP::OpenMP_CXX)

# Builds cpu/kernels once more, in the namespace `name`, with vectors of `lanes` floats and any further flags.
function(zstgan_add_instruction_set name lanes)
  set(target zstgan_kernels_${name})
  add_library(${target} OBJECT
    cpu/kernels/bottleneck.cpp cpu/kernels/instance_norm.cpp cpu/kernels/multiply.cpp cpu/kernels/penalty.cpp
    cpu/kernels/pointwise.cpp cpu/kernels/table.cpp cpu/kernels/tiles.cpp cpu/kernels/winograd.cpp)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/csrc")
  target_compile_definitions(${target} PRIVATE ZSTGAN_ISA=${name} ZSTGAN_LANES=${lanes})
  target_compile_options(${target} PRIVATE ${ARGN})
  target_sources(zstgan_ops PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

zstgan_add_instruction_set(portable 4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  zstgan_add_instruction_set(avx2 8 -mavx2 -mfma)
  zstgan_add_instruction_set(avx512 16 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  # NEON is part of the base architecture, so it needs no flag.
  zstgan_add_instruction_set(neon 4)
endif()
