// Layout: vectors run along the channels, and each kernel makes one pass over a map that is in the cache.
//
// The depthwise filter visits only the taps that fall on the map, which at 4x4 is under half of a 5x5.
#include "ops/cpu/simd/frozen.h"

#include "ops/cpu/simd/vector.h"

namespace zstgan::cpu::ZSTGAN_ISA {
namespace {

using std::int64_t;

// Along one axis, the `count` sources that a target sees, from `first` on, and the tap that meets the first.
struct Window {
  int64_t first;
  int64_t count;
  int64_t tap;
};

template <bool Transposed>
Window window_of(int64_t target, int64_t sources, int kernel, int shift) {
  const int64_t padding = kernel / 2, centre = Transposed ? target : target << shift;
  const int64_t from = Transposed ? (centre - padding + shift) >> shift : centre - padding;
  const int64_t to = (Transposed ? (centre + padding) >> shift : centre + padding) + 1;
  const int64_t first = from < 0 ? 0 : from;
  return {first, (to < sources ? to : sources) - first,
          padding + (Transposed ? centre - (first << shift) : first - centre)};
}

// Channels from `c` on, V vectors at a time and then fewer. Their filters stay in the nearest cache.
template <bool Transposed, int V>
[[gnu::flatten]] void filter_channels(const Depthwise layer, const float* source, float* target, int64_t c) {
  const auto [height, width, pitch, kernel, stride, weights] = layer;
  const int shift = stride - 1;
  const int64_t low = (height + shift) >> shift, narrow = (width + shift) >> shift;
  const int64_t source_height = Transposed ? low : height, source_width = Transposed ? narrow : width;
  const int64_t target_height = Transposed ? height : low, target_width = Transposed ? width : narrow;
  const int64_t tap_step = Transposed ? -stride * pitch : pitch;
  for (; c + V * kLanes <= pitch; c += V * kLanes) {
    float* result = target + c;
    for (int64_t y = 0; y < target_height; ++y) {
      const Window down = window_of<Transposed>(y, source_height, kernel, shift);
      for (int64_t x = 0; x < target_width; ++x, result += pitch) {
        const Window across = window_of<Transposed>(x, source_width, kernel, shift);
        const float* row = source + (down.first * source_width + across.first) * pitch + c;
        const float* taps = weights + (down.tap * kernel + across.tap) * pitch + c;
        Vector sums[V] = {};
        for (int64_t i = 0; i < down.count; ++i, row += source_width * pitch, taps += kernel * tap_step) {
          const float *pixel = row, *tap = taps;
          for (int64_t j = 0; j < across.count; ++j, pixel += pitch, tap += tap_step) {
            unrolled<V>([&](int v) { sums[v] += load(pixel + v * kLanes) * load(tap + v * kLanes); });
          }
        }
        unrolled<V>([&](int v) { store(result + v * kLanes, sums[v]); });
      }
    }
  }
  if constexpr (V > 1) filter_channels<Transposed, V - 1>(layer, source, target, c);
}

template <bool Transposed>
void depthwise(const Depthwise& layer, const float* source, float* target) {
  filter_channels<Transposed, 8>(layer, source, target, 0);
}

// Every curve lets NaN through, as torch's do.
void bend(int64_t pixels, int64_t pitch, Curve curve, const float* bias, float* x, float* slopes) {
  const Vector zero{}, one = zero + 1.f;
  for (int64_t at = 0; at < pixels * pitch; at += pitch) {
    for (int64_t c = 0; c < pitch; c += kLanes) {
      const Vector value = load(x + at + c) + load(bias + c);
      Vector bent = value <= 0.f ? zero : value, slope = value <= 0.f ? zero : one;
      if (curve != Curve::kRelu) {
        bent = value <= -3.f ? zero : value >= 3.f ? one : value * (1.f / 6) + 0.5f;
        slope = value <= -3.f ? zero : value >= 3.f ? zero : one / 6;
      }
      if (curve == Curve::kHardSwish) {
        slope = bent + value * slope;
        bent *= value;
      }
      store(x + at + c, bent);
      if (slopes) store(slopes + at + c, slope);
    }
  }
}

void pool(int64_t pixels, int64_t pitch, const float* x, const float* factors, float share, float* totals) {
  for (int64_t c = 0; c < pitch; c += kLanes) {
    Vector total{};
    for (int64_t at = c; at < pixels * pitch; at += pitch) {
      total += factors ? load(x + at) * load(factors + at) : load(x + at);
    }
    store(totals + c, total * share);
  }
}

void rescale(int64_t pixels, int64_t pitch, const float* x, const float* gain, const float* offset,
             const float* factors, float* y) {
  for (int64_t at = 0; at < pixels * pitch; at += pitch) {
    for (int64_t c = 0; c < pitch; c += kLanes) {
      Vector value = load(x + at + c);
      if (gain) value *= load(gain + c);
      if (offset) value += load(offset + c);
      store(y + at + c, factors ? value * load(factors + at + c) : value);
    }
  }
}

[[gnu::flatten]] void repitch(int64_t pixels, int64_t channels, const float* x, int64_t x_pitch,
                              const float* bias, const float* skip, float* y, int64_t y_pitch) {
  for (int64_t at = 0; at < pixels * y_pitch; at += y_pitch, x += x_pitch) {
    for_each_vector(0, channels, [&](auto lanes, int64_t c) {
      auto value = lanes.load(x + c);
      if (bias) value += lanes.load(bias + c);
      lanes.store(y + at + c, skip ? value + lanes.load(skip + at + c) : value);
    });
  }
}

}  // namespace

FrozenKernels frozen_kernels() { return {depthwise<false>, depthwise<true>, bend, pool, rescale, repitch}; }

}  // namespace zstgan::cpu::ZSTGAN_ISA
