#include "ops/cpu/simd/table.h"

namespace zstgan::cpu::ZSTGAN_ISA {
namespace {

template <class T>
Kernels<T> kernels() {
  return {norm_kernels<T>(), penalty_kernels<T>()};
}

}  // namespace

KernelTable kernel_table() {
  return {kernels<float>(),
          kernels<BFloat16>(),
          {multiply, transform_input, transform_output, sum_moments, activate, interpolate, sigmoid, finish,
           filter_row, combine, slide, weigh_rows},
          tile_kernels(),
          attention_kernels()};
}

}  // namespace zstgan::cpu::ZSTGAN_ISA
