#include "ops/cpu/inference/filters.h"

#include <algorithm>
#include <array>

#include "ops/cpu/inference/feature_map.h"

namespace zstgan::cpu {
namespace {

using std::int64_t;

Buffer zeros(int64_t floats) {
  Buffer buffer;
  std::fill_n(buffer.reserve(floats), floats, 0.f);
  return buffer;
}

// Calls visit(output, input, filter), in the order of the packed weights.
template <class Visit>
void for_each_filter(const ConvolutionShape& shape, std::span<const float> weights, Visit visit) {
  for (int64_t block = 0; block < shape.outputs; block += kChannelBlock) {
    for (int64_t input = 0; input < shape.inputs; ++input) {
      for (int64_t output = block; output < std::min(block + kChannelBlock, shape.outputs); ++output) {
        const int64_t filter =
            shape.transposed ? input * shape.outputs + output : output * shape.inputs + input;
        visit(output, input, &weights[filter * shape.kernel * shape.kernel]);
      }
    }
  }
}

// Where a weight lies in a packed matrix of `depth` rows.
int64_t packed_index(int64_t depth, int64_t row, int64_t output) {
  return (output / kChannelBlock * depth + row) * kChannelBlock + output % kChannelBlock;
}

Reach reach_of(const ConvolutionShape& shape, int phase) {
  if (!shape.transposed) return {-shape.padding(), shape.kernel};
  const int before = (shape.padding() - phase + shape.stride) / shape.stride - 1;
  return {-before, before + (phase + shape.padding()) / shape.stride + 1};
}

// The filter's tap for the input that lies `offset` past an output's position.
int tap_of(const ConvolutionShape& shape, int phase, int offset) {
  return shape.padding() + (shape.transposed ? phase - shape.stride * offset : offset);
}

Phase pack_phase(const ConvolutionShape& shape, std::span<const float> weights, int y, int x) {
  const Reach down = reach_of(shape, y), across = reach_of(shape, x);
  const int64_t depth = down.count * across.count * shape.input_pitch;
  Buffer packed = zeros(padded(shape.outputs) * depth);
  for_each_filter(shape, weights, [&](int64_t output, int64_t input, const float* filter) {
    for (int i = 0; i < down.count; ++i) {
      for (int j = 0; j < across.count; ++j) {
        packed.data()[packed_index(depth, (i * across.count + j) * shape.input_pitch + input, output)] =
            filter[tap_of(shape, y, down.first + i) * shape.kernel + tap_of(shape, x, across.first + j)];
      }
    }
  });
  return {y, x, down, across, std::move(packed)};
}

// Lavin and Gray's G.
std::array<double, kPointsSide> to_points(double a, double b, double c) {
  constexpr double kSixth = 1.0 / 6;
  const double outer = a + c, weighted = a / 4 + c;
  return {a / 4,
          -(outer + b) * kSixth,
          -(outer - b) * kSixth,
          (weighted + b / 2) * kSixth,
          (weighted - b / 2) * kSixth,
          c};
}

}  // namespace

std::vector<Phase> pack_phases(const ConvolutionShape& shape, std::span<const float> weights) {
  const int side = shape.transposed ? shape.stride : 1;
  std::vector<Phase> phases;
  for (int i = 0; i < side * side; ++i) phases.push_back(pack_phase(shape, weights, i / side, i % side));
  return phases;
}

Buffer pack_winograd(const ConvolutionShape& shape, std::span<const float> weights) {
  const int64_t matrix = padded(shape.outputs) * shape.input_pitch;
  Buffer packed = zeros(kPoints * matrix);
  // Points lie a power of two apart, so they are gathered here and written a cache line at a time.
  float lines[kPoints][kChannelBlock];
  for_each_filter(shape, weights, [&](int64_t output, int64_t input, const float* g) {
    const int64_t lane = output % kChannelBlock;
    const std::array columns{to_points(g[0], g[3], g[6]), to_points(g[1], g[4], g[7]),
                             to_points(g[2], g[5], g[8])};
    for (int y = 0; y < kPointsSide; ++y) {
      const auto row = to_points(columns[0][y], columns[1][y], columns[2][y]);
      for (int x = 0; x < kPointsSide; ++x) lines[y * kPointsSide + x][lane] = static_cast<float>(row[x]);
    }
    if (lane + 1 < kChannelBlock && output + 1 < shape.outputs) return;
    float* first = packed.data() + packed_index(shape.input_pitch, input, output - lane);
    for (int point = 0; point < kPoints; ++point) std::copy_n(lines[point], lane + 1, first + point * matrix);
  });
  return packed;
}

}  // namespace zstgan::cpu
