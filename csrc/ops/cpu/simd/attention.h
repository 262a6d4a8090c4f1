// The row-wise pieces of a frozen transformer block. Rows are dense, and `width` is whole blocks.
#pragma once

#include <cstdint>

namespace zstgan::cpu {

struct AttentionKernels {
  // Each row to zero mean and unit variance. `gains` gets the inverse of each row's deviation.
  void (*standardise)(std::int64_t rows, std::int64_t width, float epsilon, const float* x, float* y,
                      float* gains);
  // grad_x = the gradient through `standardise` + skip. grad_x may be skip.
  void (*standardise_backward)(std::int64_t rows, std::int64_t width, const float* grad_y, const float* y,
                               const float* gains, const float* skip, float* grad_x);
  void (*softmax)(std::int64_t rows, std::int64_t width, const float* x, float* y);
  // In place, from the gradient of y to that of x.
  void (*softmax_backward)(std::int64_t rows, std::int64_t width, const float* y, float* gradient);
  // x = gelu(x + bias). `slopes` gets the derivative.
  void (*gelu)(std::int64_t rows, std::int64_t width, const float* bias, float* x, float* slopes);
  // In place, from the gradient of the GELU's output to that of its input.
  void (*gelu_backward)(std::int64_t rows, std::int64_t width, const float* slopes, float* gradient);
  // y = x + bias + skip. `skip` may be null, or y itself.
  void (*add_bias)(std::int64_t rows, std::int64_t width, const float* x, const float* bias,
                   const float* skip, float* y);
};

#ifdef ZSTGAN_ISA
namespace ZSTGAN_ISA {
AttentionKernels attention_kernels();
}
#endif

}  // namespace zstgan::cpu
