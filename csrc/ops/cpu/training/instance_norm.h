// y = leaky_relu(normalised(x) * scale + shift, slope) + skip, for T = float or BFloat16.
//
// Pointers to T are dense [N, P, C], with P = H * W. scale, shift and their gradients are [N, C]. Nothing is
// allocated. A sample's result depends neither on the thread count nor on the rest of the batch.
#pragma once

#include <cstdint>

#include "ops/bfloat16.h"

namespace zstgan::cpu {

// The forward pass leaves [N, kNormStatistics, C] floats for the backward pass.
constexpr std::int64_t kNormStatistics = 3;

struct NormProblem {
  std::int64_t samples;
  std::int64_t pixels;
  std::int64_t channels;
  const float* scale;
  const float* shift;
  float slope;
  bool normalised = true;  // If not, x is scaled and shifted as it is.
};

// The size of `scratch` for either pass.
std::int64_t instance_norm_scratch_floats(const NormProblem& problem);

// skip may be null.
template <class T>
void instance_norm_forward(const NormProblem& problem, const T* x, const T* skip, float epsilon, T* y,
                           float* statistics, float* scratch, int threads);

// The gradient of skip is grad_y itself.
template <class T>
void instance_norm_backward(const NormProblem& problem, const T* grad_y, const T* x, const float* statistics,
                            T* grad_x, float* grad_scale, float* grad_shift, float* scratch, int threads);

}  // namespace zstgan::cpu
