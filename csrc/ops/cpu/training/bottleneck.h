// A MobileNet block with constant weights, and its gradient in the input:
//
//   project(gate(curve(depthwise(curve(expand(x)))))) + x
//
// Maps are dense [N, H, W, C]. A sample's result depends neither on the thread count nor on the rest of the
// batch. Nothing is allocated once the scratch has seen the size.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ops/cpu/inference/dense.h"
#include "ops/cpu/simd/frozen.h"

namespace zstgan::cpu {

struct ChannelFilters {
  // `weights` are [channels, side, side].
  ChannelFilters(std::span<const float> weights, std::span<const float> bias, int side, int step);

  std::int64_t reduced(std::int64_t length) const { return (length + stride - 1) / stride; }

  std::int64_t channels;
  int kernel;
  int stride;
  Buffer packed;
  Buffer padded_bias;
};

// Squeeze and excitation: x * hard_sigmoid(excite(relu(squeeze(mean(x))))).
struct Gate {
  Dense squeeze;
  Dense excite;
};

struct Batch {
  std::int64_t samples;
  std::int64_t height;  // of the input
  std::int64_t width;
};

struct Bottleneck {
  std::optional<Dense> expand;
  ChannelFilters depthwise;
  std::optional<Gate> gate;
  Dense project;
  Curve curve;
  bool has_skip;

  std::int64_t inputs() const { return expand ? expand->inputs() : depthwise.channels; }

  // The size of the tape: what the forward pass leaves for the backward pass.
  std::int64_t tape_floats(const Batch& batch) const;

  // `tape` may be null.
  void forward(const Batch& batch, const float* x, float* y, float* tape, Buffer& scratch, int threads) const;
  void backward(const Batch& batch, const float* grad_y, float* tape, float* grad_x, Buffer& scratch,
                int threads) const;
};

}  // namespace zstgan::cpu
