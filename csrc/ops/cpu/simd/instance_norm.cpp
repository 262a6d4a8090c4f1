// Layout: a tile is [pixels, C], channels-last, so a vector holds neighbouring channels and no sum ever
// crosses lanes.
//
// Each direction reads its inputs twice, once to reduce and once to write. Modulation, activation and skip
// ride on the second pass, and the backward recomputes them from x instead of reading saved tensors. Moments
// are taken about a pixel of the tile, which keeps a single pass accurate however large the mean is.
#include "ops/cpu/simd/instance_norm.h"

#include "ops/cpu/simd/vector.h"

namespace zstgan::cpu::ZSTGAN_ISA {
namespace {

using std::int64_t;

// The reductions walk down a tile's columns, which no prefetcher follows. So at pixel p of the vector of
// channels at c, they ask for the matching share of the next tile, in the order of memory.
template <class L, class T>
[[gnu::always_inline]] inline void fetch_next_tile(L, const NormTile& tile, const T* values, int64_t c,
                                                   int64_t p) {
  constexpr int64_t kWidth = sizeof(typename L::Floats) / sizeof(float);
  __builtin_prefetch(values + (tile.channels + c) * tile.pixels + p * kWidth, 0, 2);
}

// The parameters of one vector of channels.
template <class L>
struct Channels {
  using Floats = typename L::Floats;
  Floats mean, mean_remainder, inverse_deviation, scale, shift;
  float slope;

  Channels(L, const NormTile& tile, int64_t c)
      : mean(L::load(tile.mean + c)),
        mean_remainder(L::load(tile.mean_remainder + c)),
        inverse_deviation(L::load(tile.inverse_deviation + c)),
        scale(L::load(tile.scale + c)),
        shift(L::load(tile.shift + c)),
        slope(tile.slope) {}

  Floats normalised(Floats x) const { return (x - mean - mean_remainder) * inverse_deviation; }
  Floats modulated(Floats unit) const { return unit * scale + shift; }
  // Leaky ReLU is its input times its derivative, so this serves both directions.
  Floats gated(Floats value, Floats unit) const { return modulated(unit) > 0.0f ? value : value * slope; }
};

template <class T>
[[gnu::flatten]] void sum_moments(const NormTile& tile, const T* x, float* pivot, float* sum,
                                  float* sum_of_squares) {
  for_each_vector(0, tile.channels, [&](auto lanes, int64_t c) {
    const auto first = lanes.load(x + c);
    auto total = lanes.zeros(), squares = lanes.zeros();
    for (int64_t p = 1; p < tile.pixels; ++p) {
      fetch_next_tile(lanes, tile, x, c, p);
      const auto offset = lanes.load(x + p * tile.channels + c) - first;
      total += offset;
      squares += offset * offset;
    }
    lanes.store(pivot + c, first);
    lanes.store(sum + c, total);
    lanes.store(sum_of_squares + c, squares);
  });
}

template <class T>
[[gnu::flatten]] void normalise(const NormTile& shared_tile, const T* x, const T* skip, T* y) {
  const NormTile tile = shared_tile;  // a copy cannot alias the stores, so it stays in registers
  for (int64_t row = 0; row < tile.pixels * tile.channels; row += tile.channels) {
    for_each_vector(0, tile.channels, [&](auto lanes, int64_t c) {
      const Channels channels(lanes, tile, c);
      const auto unit = channels.normalised(lanes.load(x + row + c));
      const auto activated = channels.gated(channels.modulated(unit), unit);
      lanes.store(y + row + c, skip ? activated + lanes.load(skip + row + c) : activated);
    });
  }
}

template <class T>
[[gnu::flatten]] void sum_gradients(const NormTile& tile, const T* grad_y, const T* x, float* grad_scale,
                                    float* grad_shift) {
  for_each_vector(0, tile.channels, [&](auto lanes, int64_t c) {
    const Channels channels(lanes, tile, c);
    auto scale_total = lanes.zeros(), shift_total = lanes.zeros();
    for (int64_t p = 0, at = c; p < tile.pixels; ++p, at += tile.channels) {
      fetch_next_tile(lanes, tile, x, c, p);
      fetch_next_tile(lanes, tile, grad_y, c, p);
      const auto unit = channels.normalised(lanes.load(x + at));
      const auto gradient = channels.gated(lanes.load(grad_y + at), unit);
      scale_total += gradient * unit;
      shift_total += gradient;
    }
    lanes.store(grad_scale + c, scale_total);
    lanes.store(grad_shift + c, shift_total);
  });
}

template <class T>
[[gnu::flatten]] void input_gradient(const NormTile& shared_tile, const T* grad_y, const T* x,
                                     const float* grad_scale, const float* grad_shift, float inverse_pixels,
                                     T* grad_x) {
  const NormTile tile = shared_tile;
  for (int64_t row = 0; row < tile.pixels * tile.channels; row += tile.channels) {
    for_each_vector(0, tile.channels, [&](auto lanes, int64_t c) {
      const Channels channels(lanes, tile, c);
      const auto unit = channels.normalised(lanes.load(x + row + c));
      const auto gradient = channels.gated(lanes.load(grad_y + row + c), unit);
      const auto through_statistics = lanes.load(grad_shift + c) + unit * lanes.load(grad_scale + c);
      const auto gain = channels.scale * channels.inverse_deviation;
      lanes.store(grad_x + row + c, (gradient - through_statistics * inverse_pixels) * gain);
    });
  }
}

}  // namespace

template <class T>
NormKernels<T> norm_kernels() {
  return {sum_moments<T>, normalise<T>, sum_gradients<T>, input_gradient<T>};
}

template NormKernels<float> norm_kernels();
template NormKernels<BFloat16> norm_kernels();

}  // namespace zstgan::cpu::ZSTGAN_ISA
