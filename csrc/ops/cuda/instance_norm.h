// y = leaky_relu(normalised(x) * scale + shift, slope) + skip, on a GPU.
//
// Untyped pointers are dense [N, P, C] tensors of the problem's type, with P = H * W. scale, shift and their
// gradients are [N, C]. There are no atomics: a call gives the same bits every time.
#pragma once

#include <cstdint>

#include "ops/cuda/queue.h"

namespace zstgan::cuda {

// The forward pass leaves [N, kNormStatistics, C] floats for the backward pass.
constexpr std::int64_t kNormStatistics = 3;

struct NormProblem {
  ElementType type;
  std::int64_t samples;
  std::int64_t pixels;
  std::int64_t channels;
  const float* scale;
  const float* shift;
  float slope;
};

// The size of `scratch` for either pass.
std::int64_t instance_norm_scratch_floats(const NormProblem& problem, Queue queue);

// skip may be null.
void instance_norm_forward(const NormProblem& problem, const void* x, const void* skip, float epsilon,
                           void* y, float* statistics, float* scratch, Queue queue);

// The gradient of skip is grad_y itself.
void instance_norm_backward(const NormProblem& problem, const void* grad_y, const void* x,
                            const float* statistics, void* grad_x, float* grad_scale, float* grad_shift,
                            float* scratch, Queue queue);

}  // namespace zstgan::cuda
