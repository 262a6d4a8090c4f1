// Layout: the 4x4 tiles of the whole batch form one list, so small maps still fill the matrix products.
//
// At stride 1 this is F(4x4, 3x3): 36 products for 144. At stride 2 the four phases of the input each meet
// 2x2 of the taps, which is F(4x4, 2x2): 25 for 64. The input's gradient is the same work with the filters
// turned round. The weights' gradient is summed over tiles as points, and becomes taps once, at the end.
#include "ops/cpu/training/winograd.h"

#include <algorithm>
#include <array>

#include "ops/cpu/inference/dense.h"
#include "ops/cpu/inference/feature_map.h"
#include "ops/cpu/parallel.h"
#include "ops/cpu/simd/table.h"

namespace zstgan::cpu {
namespace {

using std::int64_t;

// Output channels that are finished together, and tiles that are summed in registers.
constexpr int64_t kGroup = 64;
constexpr int64_t kLongestRun = 64;
// More floats than this would leave the cache again before they are used.
constexpr int64_t kMostFetched = 32768;

// The extra cache line keeps neighbours out of each other's cache set.
constexpr int64_t staggered(int64_t floats) { return (padded(floats) / kChannelBlock | 1) * kChannelBlock; }

struct Method {
  int stride;
  int taps = stride == 1 ? 3 : 2;
  int side = kTileSide + taps - 1;
  int points = side * side;
  const TileTransforms& transforms = stride == 1 ? tile_kernels().three_taps : tile_kernels().two_taps;
};

struct Tile {
  int64_t sample;
  int64_t top;
  int64_t left;
};

struct Tiles {
  int64_t samples;
  int64_t down;
  int64_t across;

  Tiles(int64_t batch, int64_t height, int64_t width)
      : samples(batch), down(divide_up(height, kTileSide)), across(divide_up(width, kTileSide)) {}

  int64_t count() const { return samples * down * across; }
  Tile operator[](int64_t index) const {
    return {index / across / down, index / across % down * kTileSide, index % across * kTileSide};
  }
};

// Fetches part of a map from memory, a share before each product, while the multipliers are busy.
struct Fetch {
  const float* first;
  int64_t share;

  void operator()(int64_t turn) const {
    for (int64_t at = 0; at < share; at += kChannelBlock) __builtin_prefetch(first + turn * share + at, 0, 2);
  }
};

// Every `step`th pixel of a batch of maps, from (top, left) on.
template <class Float>
struct Lattice {
  Float* values;
  int64_t height;
  int64_t width;
  int64_t channels;
  int step = 1;
  int top = 0;
  int left = 0;

  Lattice moved(int y, int x) const { return {values, height, width, channels, step, top + y, left + x}; }

  // Tiles are in the order of memory, so this is about what `count` of them, from `tile` on, newly touch.
  Fetch fetch(const Tiles& tiles, int64_t tile, int64_t count, int64_t shares) const {
    const int64_t row = width * channels, each = height * row / (tiles.down * tiles.across);
    const int64_t ahead = tiles.across > count ? (kTileSide * step + 1) * row : row;
    const int64_t first = tile * each + ahead;
    const int64_t floats = std::min(count * each, tiles.samples * height * row - first);
    if (floats <= 0 || floats > kMostFetched) return {values, 0};
    return {values + first, floats / shares};
  }

  // A tile's pixels from channel `first` on. `outside` stands in for those that are off the map.
  std::array<Float*, kPoints> square(const Tile& tile, int side, Float* outside, int64_t first = 0) const {
    std::array<Float*, kPoints> pixels;
    for (int i = 0; i < side; ++i) {
      const int64_t y = top + (tile.top + i) * step, row = (tile.sample * height + y) * width;
      const int64_t end = y >= 0 && y < height ? width : 0;
      for (int j = 0; j < side; ++j) {
        const int64_t x = left + (tile.left + j) * step;
        pixels[i * side + j] = x >= 0 && x < end ? values + (row + x) * channels + first : outside;
      }
    }
    return pixels;
  }
};

// The phases of a strided source lie side by side, as if they were further channels.
void spread_phases(const Method& method, const Lattice<const float>& source, const Tile& tile,
                   const float* zeros, float* points, int64_t point_stride) {
  for (int y = 0; y < source.step; ++y) {
    for (int x = 0; x < source.step; ++x, points += source.channels) {
      method.transforms.input(source.moved(y, x).square(tile, method.side, zeros).data(), source.channels,
                              points, point_stride);
    }
  }
}

// The weights as one correlation sees them: tap (0, 0) of the first phase, and the steps from there.
struct Filters {
  const float* first;
  int64_t row_step;
  int64_t column_step;
  int64_t source_step;
  int64_t target_step;
};

struct Correlation {
  Method method;
  Tiles tiles;
  Lattice<const float> source;
  Lattice<float> target;
  Filters filters;
  const float* bias;

  int64_t depth() const { return source.step * source.step * source.channels; }
  int64_t matrix() const { return staggered(padded(target.channels) * depth()); }

  // One block of the target's channels, as points. `taps` has room for [taps^2, depth, kChannelBlock].
  void pack(int64_t first, float* taps, float* packed) const {
    const int64_t count = std::min(kChannelBlock, target.channels - first), size = depth() * kChannelBlock;
    std::array<const float*, kPoints> square;
    for (int tap = 0; tap < method.taps * method.taps; ++tap) {
      square[tap] = taps;
      for (int phase = 0; phase < source.step * source.step; ++phase) {
        const float* weights = filters.first + first * filters.target_step +
                               (tap / method.taps * source.step + phase / source.step) * filters.row_step +
                               (tap % method.taps * source.step + phase % source.step) * filters.column_step;
        pack_matrix(source.channels, count, weights, filters.source_step, filters.target_step, taps);
        taps += source.channels * kChannelBlock;
      }
    }
    method.transforms.filter(square.data(), size, packed + first * depth(), matrix());
  }

  int64_t block_floats(int64_t count) const {
    return method.points * (staggered(count * depth()) + staggered(count * kGroup)) + kGroup;
  }

  void run_block(int64_t first_tile, int64_t count, const float* packed, const float* zeros,
                 float* scratch) const {
    const int64_t input_stride = staggered(count * depth());
    float *const overhang = scratch, *const inputs = overhang + kGroup;
    float* const products = inputs + method.points * input_stride;
    for (int64_t t = 0; t < count; ++t) {
      spread_phases(method, source, tiles[first_tile + t], zeros, inputs + t * depth(), input_stride);
    }
    const int64_t shares = method.points * divide_up(target.channels, kGroup);
    const Fetch next_source = source.fetch(tiles, first_tile + count, count, shares);
    const Fetch own_target = target.fetch(tiles, first_tile, count, shares);
    for (int64_t first = 0; first < target.channels; first += kGroup) {
      const int64_t channels = std::min(kGroup, target.channels - first), columns = padded(channels);
      const int64_t product_stride = staggered(count * columns);
      const float* weights = packed + first * depth();
      for (int point = 0; point < method.points; ++point) {
        next_source(first / kGroup * method.points + point);
        own_target(first / kGroup * method.points + point);
        const bool last = point + 1 == method.points;
        inference_kernels().multiply(
            {.rows = count,
             .columns = columns,
             .segments = 1,
             .depth = depth(),
             .a = inputs + point * input_stride,
             .a_stride = depth(),
             .segment_stride = 0,
             .weights = weights + point * matrix(),
             .next_weights = weights + (last ? columns * depth() : (point + 1) * matrix()),
             .c = products + point * product_stride,
             .c_stride = columns});
      }
      for (int64_t t = 0; t < count; ++t) {
        float* const own = products + t * columns;
        if (bias) {  // Point (1, 1) reaches every output of its tile with a weight of one.
          float* const common = own + (method.side + 1) * product_stride;
          for (int64_t c = 0; c < channels; ++c) common[c] += bias[first + c];
        }
        method.transforms.output(own, product_stride, channels,
                                 target.square(tiles[first_tile + t], kTileSide, overhang, first).data());
      }
    }
  }

  void run(Buffer& scratch, int threads) const {
    // Every block streams all the weights, so the more there are of those, the more tiles should share them.
    const int64_t block =
        std::min(std::clamp<int64_t>(depth() / 32, 2, 8) * 8, divide_up(tiles.count(), threads));
    const int64_t floats = std::max(block_floats(block), method.taps * method.taps * depth() * kChannelBlock);
    float* const packed =
        scratch.reserve(method.points * matrix() + padded(source.channels) + threads * floats);
    float *const zeros = packed + method.points * matrix(), *const memory = zeros + padded(source.channels);
    std::fill(zeros, memory, 0.f);
    share_out(divide_up(target.channels, kChannelBlock), threads, [&](int64_t task, int64_t worker) {
      pack(task * kChannelBlock, memory + worker * floats, packed);
    });
    share_out(divide_up(tiles.count(), block), threads, [&](int64_t task, int64_t worker) {
      run_block(task * block, std::min(block, tiles.count() - task * block), packed, zeros,
                memory + worker * floats);
    });
  }
};

template <class Float>
Lattice<Float> input_of(const WinogradProblem& problem, Float* values) {
  return {values, problem.height, problem.width, problem.inputs, problem.stride};
}

template <class Float>
Lattice<Float> output_of(const WinogradProblem& problem, Float* values) {
  return {values, problem.height / problem.stride, problem.width / problem.stride, problem.outputs};
}

}  // namespace

void winograd_forward(const WinogradProblem& problem, const float* x, const float* weights, const float* bias,
                      float* y, Buffer& scratch, int threads) {
  const int64_t row = problem.kernel() * problem.inputs;
  const Lattice<float> output = output_of(problem, y);
  Correlation{.method = {problem.stride},
              .tiles = {problem.samples, output.height, output.width},
              .source = input_of(problem, x).moved(-1, -1),
              .target = output,
              .filters = {weights, row, problem.inputs, 1, problem.kernel() * row},
              .bias = bias}
      .run(scratch, threads);
}

void winograd_input_gradient(const WinogradProblem& problem, const float* grad_y, const float* weights,
                             float* grad_x, Buffer& scratch, int threads) {
  const int stride = problem.stride, last = problem.kernel() - 1;
  const int64_t row = problem.kernel() * problem.inputs;
  for (int y = 0; y < stride; ++y) {
    for (int x = 0; x < stride; ++x) {
      const float* first = weights + (last - y) * row + (last - x) * problem.inputs;
      Correlation{
          .method = {stride},
          .tiles = {problem.samples, divide_up(problem.height, stride), divide_up(problem.width, stride)},
          .source = output_of(problem, grad_y).moved(y - 1, x - 1),
          .target = input_of(problem, grad_x).moved(y, x),
          .filters = {first, -stride * row, -stride * problem.inputs, problem.kernel() * row, 1},
          .bias = nullptr}
          .run(scratch, threads);
    }
  }
}

void winograd_weight_gradient(const WinogradProblem& problem, const float* grad_y, const float* x,
                              float* grad_weights, Buffer& scratch, int threads) {
  const Method method{problem.stride};
  const Lattice<const float> input = input_of(problem, x).moved(-1, -1), output = output_of(problem, grad_y);
  const Tiles tiles(problem.samples, output.height, output.width);
  const int stride = problem.stride, kernel = problem.kernel();
  const int64_t depth = stride * stride * problem.inputs, rows = padded(problem.outputs),
                columns = padded(depth);

  // A point holds a line for each tile of a round: the output's gradient, then the input.
  const int64_t run = std::clamp<int64_t>((rows + columns) / 32 * 8, 16, kLongestRun),
                round = std::min(run * threads, tiles.count());
  const int64_t line = staggered(rows + columns), point_stride = staggered(round * line);
  const int64_t matrix = staggered(rows * columns);
  float* const sums = scratch.reserve(method.points * (matrix + point_stride) + line);
  float *const points = sums + method.points * matrix, *const zeros = points + method.points * point_stride;
  std::fill(rows + columns > problem.outputs + depth ? points : zeros, zeros + line, 0.f);

  for (int64_t first = 0; first < tiles.count(); first += round) {
    const int64_t count = std::min(round, tiles.count() - first);
    parallel_for(count, threads, [&](int64_t t) {
      const Tile tile = tiles[first + t];
      method.transforms.output_gradient(output.square(tile, kTileSide, zeros).data(), problem.outputs,
                                        points + t * line, point_stride);
      spread_phases(method, input, tile, zeros, points + t * line + rows, point_stride);
    });
    // Which thread reads a tile is known only if there is one.
    const int64_t ahead = threads == 1 ? count : 0;
    const Fetch next_input = input.fetch(tiles, first + count, ahead, method.points);
    const Fetch next_output = output.fetch(tiles, first + count, ahead, method.points);
    parallel_for(method.points, threads, [&](int64_t point) {
      next_input(point);
      next_output(point);
      for (int64_t t = 0; t < count; t += run) {
        const float* lines = points + point * point_stride + t * line;
        tile_kernels().sum_outer_products(
            {.rows = rows,
             .columns = columns,
             .depth = std::min(run, count - t),
             .left = lines,
             .right = lines + rows,
             .stride = line,
             .next = t + run < count ? lines + run * line : points + (point + 1) * point_stride,
             .sums = sums + point * matrix,
             .adds = first + t > 0});
      }
    });
  }

  // An output's filter is a small map, and each phase has a lattice of its taps.
  const Lattice<float> filters{grad_weights, kernel, kernel, problem.inputs, stride};
  parallel_for(problem.outputs, threads, [&](int64_t o) {
    for (int phase = 0; phase < stride * stride; ++phase) {
      const auto taps = filters.moved(phase / stride, phase % stride).square({o, 0, 0}, method.taps, nullptr);
      method.transforms.filter_gradient(sums + o * columns + phase * problem.inputs, matrix, problem.inputs,
                                        taps.data());
    }
  });
}

}  // namespace zstgan::cpu
