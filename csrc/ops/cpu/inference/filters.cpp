#include "ops/cpu/inference/filters.h"

#include <array>

#include "ops/cpu/inference/feature_map.h"

namespace zstgan::cpu {
namespace {

using std::int64_t;

const float* filter_of(const ConvolutionShape& shape, std::span<const float> weights, int64_t output,
                       int64_t input) {
  const int64_t filter = shape.transposed ? input * shape.outputs + output : output * shape.inputs + input;
  return &weights[filter * shape.kernel * shape.kernel];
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
  const int64_t run = (across.count - 1) * shape.input_pitch + shape.inputs;
  Matrix matrix(down.count * run, shape.outputs, shape.may_round && run % 2 == 0);
  std::vector<float> column;
  for (int64_t output = 0; output < shape.outputs; ++output) {
    column.assign(down.count * run, 0);
    for (int i = 0; i < down.count; ++i) {
      for (int j = 0; j < across.count; ++j) {
        const int tap = tap_of(shape, y, down.first + i) * shape.kernel + tap_of(shape, x, across.first + j);
        for (int64_t input = 0; input < shape.inputs; ++input)
          column[i * run + j * shape.input_pitch + input] = filter_of(shape, weights, output, input)[tap];
      }
    }
    matrix.set_column(output, column.data());
  }
  return {y, x, down, across, run, std::move(matrix)};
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

std::vector<Matrix> pack_winograd(const ConvolutionShape& shape, std::span<const float> weights) {
  std::vector<Matrix> points;
  while (points.size() < kPoints) points.emplace_back(shape.input_pitch, shape.outputs, shape.may_round);
  std::vector<float> columns;
  for (int64_t output = 0; output < shape.outputs; ++output) {
    columns.assign(kPoints * shape.input_pitch, 0);
    for (int64_t input = 0; input < shape.inputs; ++input) {
      const float* g = filter_of(shape, weights, output, input);
      const std::array half{to_points(g[0], g[3], g[6]), to_points(g[1], g[4], g[7]),
                            to_points(g[2], g[5], g[8])};
      for (int y = 0; y < kPointsSide; ++y) {
        const auto row = to_points(half[0][y], half[1][y], half[2][y]);
        for (int x = 0; x < kPointsSide; ++x)
          columns[(y * kPointsSide + x) * shape.input_pitch + input] = static_cast<float>(row[x]);
      }
    }
    for (int point = 0; point < kPoints; ++point)
      points[point].set_column(output, &columns[point * shape.input_pitch]);
  }
  return points;
}

}  // namespace zstgan::cpu
