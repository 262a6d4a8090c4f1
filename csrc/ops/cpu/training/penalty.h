// The parts of a gradient penalty on either side of the critic, for T = float or BFloat16.
//
// Pointers to T are dense [N, D]; mix and norms are [N]. Results do not depend on the thread count.
#pragma once

#include <cstdint>

#include "ops/bfloat16.h"

namespace zstgan::cpu {

struct BatchShape {
  std::int64_t samples;
  std::int64_t elements;  // in each sample
};

// mixed = mix * real + (1 - mix) * fake.
template <class T>
void mix_samples(BatchShape shape, const T* real, const T* fake, const float* mix, T* mixed, int threads);

// Writes norms = sqrt(|x|^2 + epsilon), and returns the mean of (norms - 1)^2.
template <class T>
float norm_penalty_forward(BatchShape shape, const T* x, float epsilon, float* norms, int threads);

template <class T>
void norm_penalty_backward(BatchShape shape, float grad_penalty, const T* x, const float* norms, T* grad_x,
                           int threads);

}  // namespace zstgan::cpu
