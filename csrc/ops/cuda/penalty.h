// The parts of a gradient penalty on either side of the critic, on a GPU.
//
// Untyped pointers are dense [N, D] tensors of the batch's type; mix and norms are [N]. Every pointer is to
// the device, the two scalars too, so the host never waits for a value.
#pragma once

#include <cstdint>

#include "ops/cuda/queue.h"

namespace zstgan::cuda {

// The forward pass needs [N, kPenaltyScratch] floats of scratch.
constexpr std::int64_t kPenaltyScratch = 256;

struct Batch {
  ElementType type;
  std::int64_t samples;
  std::int64_t elements;  // in each sample
};

// mixed = mix * real + (1 - mix) * fake.
void mix_samples(Batch batch, const void* real, const void* fake, const float* mix, void* mixed, Queue queue);

// norms = sqrt(|x|^2 + epsilon), and penalty = the mean of (norms - 1)^2.
void norm_penalty_forward(Batch batch, const void* x, float epsilon, float* penalty, float* norms,
                          float* scratch, Queue queue);

void norm_penalty_backward(Batch batch, const float* grad_penalty, const void* x, const float* norms,
                           void* grad_x, Queue queue);

}  // namespace zstgan::cuda
