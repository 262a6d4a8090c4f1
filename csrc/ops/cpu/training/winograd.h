// A convolution for training, and its two gradients: 3x3 at stride 1 or 4x4 at stride 2, padded by one zero.
//
// Maps are dense [N, H, W, C], and weights [outputs, kernel, kernel, inputs]. Results do not depend on the
// thread count. Nothing is allocated once the scratch has seen the size.
#pragma once

#include <cstdint>

#include "ops/cpu/buffer.h"

namespace zstgan::cpu {

struct WinogradProblem {
  std::int64_t samples;
  std::int64_t height;  // of the input
  std::int64_t width;
  std::int64_t inputs;
  std::int64_t outputs;
  int stride;

  int kernel() const { return stride + 2; }
};

// `bias` may be null.
void winograd_forward(const WinogradProblem& problem, const float* x, const float* weights, const float* bias,
                      float* y, Buffer& scratch, int threads);

void winograd_input_gradient(const WinogradProblem& problem, const float* grad_y, const float* weights,
                             float* grad_x, Buffer& scratch, int threads);

void winograd_weight_gradient(const WinogradProblem& problem, const float* grad_y, const float* x,
                              float* grad_weights, Buffer& scratch, int threads);

}  // namespace zstgan::cpu
