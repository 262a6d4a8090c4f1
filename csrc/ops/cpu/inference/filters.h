// Turns torch's convolution weights into the matrices that the engine multiplies by.
#pragma once

#include <span>
#include <vector>

#include "ops/cpu/inference/dense.h"

namespace zstgan::cpu {

constexpr int kMostKernel = 15;

// Padding is (kernel - 1) / 2 zeros. A transposed convolution has an odd kernel no smaller than its stride,
// and makes each side `stride` times as long.
struct ConvolutionShape {
  std::int64_t inputs;
  std::int64_t input_pitch;
  std::int64_t outputs;
  int kernel = 1;
  int stride = 1;
  bool transposed = false;
  bool may_round = false;  // as for a Matrix

  int padding() const { return (kernel - 1) / 2; }
  // Of the filter, along a side of the input.
  std::int64_t positions(std::int64_t length) const {
    const int step = transposed ? 1 : stride;
    return (length + 2 * padding() - kernel + step) / step;
  }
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
  std::int64_t run;  // the floats that it reads of one row
  Matrix weights;    // [down.count * run, outputs]
};

std::vector<Phase> pack_phases(const ConvolutionShape& shape, std::span<const float> weights);

// For 3x3 filters: a matrix of [input pitch, outputs] for each point.
std::vector<Matrix> pack_winograd(const ConvolutionShape& shape, std::span<const float> weights);

}  // namespace zstgan::cpu
