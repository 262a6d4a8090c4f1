find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(zstgan_ops STATIC
  cpu/instruction_set.cpp
  cpu/image/framing.cpp cpu/image/restore.cpp
  cpu/inference/convolution.cpp cpu/inference/dense.cpp cpu/inference/depthwise.cpp
  cpu/inference/feature_map.cpp cpu/inference/filters.cpp cpu/inference/sketch.cpp
  cpu/training/instance_norm.cpp cpu/training/penalty.cpp
  cpu/training/transformer.cpp cpu/training/winograd.cpp)
# Square roots vectorise only if they need not set errno, and clamps only if comparing cannot trap.
set_source_files_properties(cpu/inference/sketch.cpp
  PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
add_library(zstgan::ops ALIAS zstgan_ops)
target_include_directories(zstgan_ops PUBLIC "${PROJECT_SOURCE_DIR}/csrc")
target_link_libraries(zstgan_ops PRIVATE OpenMP::OpenMP_CXX)

set(every_kernel attention elementwise instance_norm multiply penalty pointwise table tiles winograd)

# Builds `kernels` once more, in the namespace `name`, with vectors of `lanes` floats and any further flags.
function(zstgan_add_instruction_set name lanes kernels)
  set(target zstgan_kernels_${name})
  list(TRANSFORM kernels REPLACE "^.+$" "cpu/simd/\\0.cpp")
  add_library(${target} OBJECT ${kernels})
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/csrc")
  target_compile_definitions(${target} PRIVATE ZSTGAN_ISA=${name} ZSTGAN_LANES=${lanes})
  target_compile_options(${target} PRIVATE ${ARGN})
  target_sources(zstgan_ops PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

zstgan_add_instruction_set(portable 4 "${every_kernel}")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  zstgan_add_instruction_set(avx2 8 "${every_kernel}" -mavx2 -mfma)
  set(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
  zstgan_add_instruction_set(avx512 16 "${every_kernel}" ${avx512})
  zstgan_add_instruction_set(avx512_vnni 16 multiply ${avx512} -mavx512vnni -DZSTGAN_PAIRS)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  # NEON is part of the base architecture, so it needs no flag.
  zstgan_add_instruction_set(neon 4 "${every_kernel}")
endif()
