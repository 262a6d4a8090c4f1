// Layout: the output is cut into blocks whose working set stays in a core's cache.
//
// A block reads its patch of the input once, through the last layer's norm, activation or enlargement, so
// none of those makes a pass over memory of its own. A small map has too few blocks for the threads, which
// then share out the output channels as well; each reads the patch for itself, and none waits for another.
#include "ops/cpu/inference/convolution.h"

#include <algorithm>

#include "ops/cpu/parallel.h"
#include "ops/cpu/simd/table.h"

namespace zstgan::cpu {
namespace {

using std::int64_t;

constexpr int64_t kMostBlockWidth = 32;
constexpr int64_t kDirectBlockHeight = 8;
constexpr int64_t kMostPixels = 64;  // of a block with one row
// Output channels that are finished together, and the fewest that are worth a thread.
constexpr int64_t kGroup = 64;
constexpr int64_t kSmallestShare = 32;

// The size of the fewest equal parts of `count` that are no larger than `most`.
int64_t even_part(int64_t count, int64_t most) { return divide_up(count, divide_up(count, most)); }

int64_t tiles_in(int64_t height, int64_t width) {
  return divide_up(height, kTileSide) * divide_up(width, kTileSide);
}

// The extra cache line keeps a tile's 36 points out of each other's cache set.
int64_t point_stride(int64_t tiles, int64_t channels) { return tiles * channels + kChannelBlock; }

}  // namespace

// One thread's work at a time: a rectangle of the output, and some of its channels.
struct Convolution::Block {
  int64_t top;
  int64_t left;
  int64_t first_channel;
  Region output;
  std::optional<Moments> moments;

  // The `count` channels from `first` on, or those that are left.
  Block channels(int64_t first, int64_t count) const {
    Block part = *this;
    part.first_channel += first;
    part.output.values += first;
    part.output.channels = std::min(count, output.channels - first);
    if (moments)
      part.moments = {moments->pivot + first, moments->sum + first, moments->sum_of_squares + first};
    return part;
  }
};

struct Convolution::Blocking {
  FeatureMap map;
  int64_t height;
  int64_t width;
  float* moments = nullptr;  // [blocks, 3, pitch]

  int64_t across() const { return divide_up(map.width, width); }
  int64_t count() const { return divide_up(map.height, height) * across(); }

  Block operator[](int64_t index) const {
    const int64_t top = index / across() * height, left = index % across() * width, pitch = map.pitch;
    const Region region{map.at(top, left),
                        std::min(height, map.height - top),
                        std::min(width, map.width - left),
                        pitch,
                        map.width * pitch,
                        pitch};
    if (!moments) return {top, left, 0, region, {}};
    float* own = moments + index * 3 * pitch;
    return {top, left, 0, region, Moments{own, own + pitch, own + 2 * pitch}};
  }

  // Moves every block's moments to the first block's pivot, and adds them up in order.
  void merge(std::span<ChannelStatistics> statistics) const {
    std::ranges::fill(statistics, ChannelStatistics{});
    const double share = 1.0 / static_cast<double>(map.height * map.width);
    for (int64_t index = 0; index < count(); ++index) {
      const Block block = (*this)[index];
      const auto pixels = static_cast<double>(block.output.height * block.output.width);
      for (int64_t c = 0; c < map.pitch; ++c) {
        const double step = double{block.moments->pivot[c]} - moments[c];
        const double sum = block.moments->sum[c], moved_sum = sum + step * pixels;
        statistics[c].mean += share * moved_sum;
        statistics[c].variance += share * (block.moments->sum_of_squares[c] + step * (sum + moved_sum));
      }
    }
    for (int64_t c = 0; c < map.pitch; ++c) {
      const auto [offset, mean_square] = statistics[c];
      statistics[c] = {moments[c] + offset, std::max(mean_square - offset * offset, 0.0)};
    }
  }
};

void Epilogue::apply(const Region& region, int64_t first_channel) const {
  if (!bias.empty()) inference_kernels().finish(region, &bias[first_channel], nonlinearity);
}

Convolution::Convolution(const ConvolutionShape& shape, std::span<const float> weights, Epilogue epilogue)
    : shape_(shape),
      step_(shape.transposed ? 1 : shape.stride),
      spread_(shape.stride / step_),
      epilogue_(std::move(epilogue)) {
  if (shape.kernel == 3 && shape.stride == 1 && !shape.transposed && shape.input_pitch % kChannelBlock == 0) {
    points_ = pack_winograd(shape, weights);
  } else {
    phases_ = pack_phases(shape, weights);
  }
}

FeatureMap Convolution::output_for(const MapView& input) const {
  return {nullptr, shape_.positions(input.height()) * spread_, shape_.positions(input.width()) * spread_,
          padded(shape_.outputs)};
}

Convolution::Blocking Convolution::blocking_for(const FeatureMap& output) const {
  if (!is_winograd() && output.height == 1)
    return {output, 1, even_part(output.width, kMostPixels) * spread_};
  if (!is_winograd()) return {output, kDirectBlockHeight * spread_, kMostBlockWidth * spread_};
  // Every block streams all the weights, so the more there are of those, the more tiles should share them.
  const int64_t most_tiles = std::clamp<int64_t>(shape_.input_pitch / 4, 16, 64);
  const int64_t across = even_part(divide_up(output.width, kTileSide), kMostBlockWidth / kTileSide);
  const int64_t down = even_part(divide_up(output.height, kTileSide), most_tiles / across);
  return {output, down * kTileSide, across * kTileSide};
}

// The shape of the input that a block of this size reads.
FeatureMap Convolution::patch_for(int64_t height, int64_t width) const {
  const auto side = [&](int64_t length) {
    const int64_t positions = is_winograd() ? divide_up(length, kTileSide) * kTileSide : length / spread_;
    return (positions - 1) * step_ + shape_.kernel;
  };
  return {nullptr, side(height), side(width), shape_.input_pitch};
}

int64_t Convolution::scratch_floats(const Blocking& blocking) const {
  const int64_t patch = padded(patch_for(blocking.height, blocking.width).floats());
  if (!is_winograd()) {
    int64_t rounded = 0;
    for (const Phase& phase : phases_)
      rounded = std::max(rounded, phase.weights.scratch_floats(blocking.width));
    return patch + padded(rounded);
  }
  const int64_t tiles = tiles_in(blocking.height, blocking.width);
  return kPoints * point_stride(tiles, shape_.input_pitch) +
         std::max(patch, kPoints * point_stride(tiles, kGroup));
}

void Convolution::run(const MapView& input, const FeatureMap& output, std::span<ChannelStatistics> statistics,
                      ConvolutionScratch& scratch, int threads) const {
  if (reads_in_place(input) && output.height > 1) {  // As one row, so that short rows share the weights.
    const auto flat = [](FeatureMap map) {
      return FeatureMap{map.values, 1, map.height * map.width, map.pitch};
    };
    return run({flat(input.stored)}, flat(output), statistics, scratch, threads);
  }
  Blocking blocking = blocking_for(output);
  const int64_t blocks = blocking.count();
  if (!statistics.empty()) blocking.moments = scratch.moments.reserve(blocks * 3 * output.pitch);

  const int64_t share = kSmallestShare * divide_up(output.pitch, kSmallestShare * divide_up(threads, blocks));
  const int64_t shares = divide_up(output.pitch, share), floats = scratch_floats(blocking);
  const int64_t workers = std::min<int64_t>(threads, blocks * shares);
  float* memory = scratch.workers.reserve(workers * floats);
  split_up(blocks * shares, threads, [&](int64_t task, int64_t worker) {
    const Block block = blocking[task / shares].channels(task % shares * share, share);
    if (is_winograd()) {
      run_winograd(input, block, memory + worker * floats);
    } else {
      run_direct(input, block, memory + worker * floats);
    }
  });
  if (!statistics.empty()) blocking.merge(statistics);
}

void Convolution::run_winograd(const MapView& input, const Block& block, float* scratch) const {
  const InferenceKernels& kernels = inference_kernels();
  const int64_t tiles = tiles_in(block.output.height, block.output.width), depth = shape_.input_pitch;
  const int64_t input_stride = point_stride(tiles, depth);
  float* const inputs = scratch;
  float* const products = inputs + kPoints * input_stride;

  // A row of tiles at a time, so that the transform finds its patch in the nearest cache.
  FeatureMap patch = patch_for(kTileSide, block.output.width);
  patch.values = products;
  for (int64_t y = 0; y < block.output.height; y += kTileSide) {
    input.read(block.top + y - 1, block.left - 1, patch);
    kernels.transform_input({patch.values, patch.height, patch.width, depth, patch.width * depth, depth},
                            inputs + tiles_in(y, block.output.width) * depth, input_stride);
  }

  Rows rows[kPoints];
  for (int64_t first = 0; first < block.output.channels; first += kGroup) {
    const Block group = block.channels(first, kGroup);
    const int64_t columns = group.output.channels, product_stride = point_stride(tiles, columns);
    for (int point = 0; point < kPoints; ++point) {
      float* const own = inputs + point * input_stride;
      if (first == 0) rows[point] = points_[point].prepare({own, tiles, depth, depth}, own);
      points_[point].multiply(rows[point], group.first_channel, columns, products + point * product_stride,
                              columns, point + 1 < kPoints ? &points_[point + 1] : nullptr);
    }
    kernels.transform_output(products, product_stride, group.output,
                             group.moments ? &*group.moments : nullptr);
    epilogue_.apply(group.output, group.first_channel);
  }
}

void Convolution::run_direct(const MapView& input, const Block& block, float* scratch) const {
  const Region& output = block.output;
  const int padding = shape_.padding();
  FeatureMap patch = patch_for(output.height, output.width);
  if (reads_in_place(input)) {
    patch.values = input.stored.at(0, block.left);
  } else {
    patch.values = scratch;
    input.read(block.top / spread_ * step_ - padding, block.left / spread_ * step_ - padding, patch);
  }
  for (const auto& [phase_y, phase_x, down, across, run, weights] : phases_) {
    for (int64_t y = phase_y; y < output.height; y += spread_) {
      const Rows rows{.values = patch.at(y / spread_ * step_ + padding + down.first, padding + across.first),
                      .count = output.width / spread_,
                      .stride = step_ * patch.pitch,
                      .depth = run,
                      .segments = down.count,
                      .segment_stride = patch.width * patch.pitch};
      weights.multiply(weights.prepare(rows, scratch + padded(patch.floats())), block.first_channel,
                       output.channels, output.values + y * output.row_stride + phase_x * output.pixel_stride,
                       spread_ * output.pixel_stride);
    }
  }
  if (block.moments) inference_kernels().sum_moments(output, *block.moments);
  epilogue_.apply(output, block.first_channel);
}

}  // namespace zstgan::cpu
