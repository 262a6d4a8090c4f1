// Turns torch's convolution weights into the matrices that the engine multiplies by.
#pragma once

#include <span>
#include <vector>

#include "ops/cpu/buffer.h"

namespace zstgan::cpu {

// Padding is (kernel - 1) / 2 zeros. A transposed convolution has an odd kernel no smaller than its stride,
// and makes each side `stride` times as long.
struct ConvolutionShape {
  std::int64_t inputs;
  std::int64_t input_pitch;
  std::int64_t outputs;
  int kernel = 1;
  int stride = 1;
  bool transposed = false;

  int padding() const { return (kernel - 1) / 2; }
};

// Along one axis, the inputs that an output sees: `count` of them, from `first` past its own position.
struct Reach {
  int first;
  int count;
};

// A transposed convolution is a small plain one for each of the stride x stride outputs of an input, so no
// zero is ever multiplied. Any other has a single phase.
struct Phase {
  int y;
  int x;
  Reach down;
  Reach across;
  Buffer weights;  // [output blocks, down.count, across.count, input pitch, kChannelBlock]
};

std::vector<Phase> pack_phases(const ConvolutionShape& shape, std::span<const float> weights);

// For 3x3 filters: [kPoints, output blocks, input pitch, kChannelBlock].
Buffer pack_winograd(const ConvolutionShape& shape, std::span<const float> weights);

}  // namespace zstgan::cpu
