// Layout: a run of pixels, [P, C], with C in whole blocks. Each kernel makes one pass.
#include "ops/cpu/simd/inference.h"
#include "ops/cpu/simd/vector.h"

namespace zstgan::cpu::ZSTGAN_ISA {

using std::int64_t;

void activate(int64_t pixels, int64_t channels, const Activation& activation, const float* x,
              const float* skip, float* y) {
  const auto [centre, gain, shift, slope] = activation;
  for (int64_t at = 0; at < pixels * channels; at += channels) {
    for (int64_t c = 0; c < channels; c += kLanes) {
      const Vector value = (load(x + at + c) - load(centre + c)) * load(gain + c) + load(shift + c);
      const Vector active = value > 0.f ? value : value * slope;
      store(y + at + c, skip ? active + load(skip + at + c) : active);
    }
  }
}

void interpolate(const float* near, const float* far, int64_t width, int64_t channels, int64_t first,
                 int64_t last, float* y) {
  for (int64_t x = first; x < last; ++x, y += channels) {
    const int64_t own = x / 2, beside = x % 2 ? own + (own + 1 < width) : own - (own > 0);
    const int64_t a = own * channels, b = beside * channels;
    for (int64_t c = 0; c < channels; c += kLanes) {
      store(y + c, 9.f / 16 * load(near + a + c) + 3.f / 16 * (load(near + b + c) + load(far + a + c)) +
                       1.f / 16 * load(far + b + c));
    }
  }
}

void sigmoid(int64_t pixels, int64_t channels, const float* gain, float* x) {
  for (int64_t pixel = 0; pixel < pixels; ++pixel, x += channels) {
    for (int64_t c = 0; c < channels; c += kLanes) {
      store(x + c, 1.f / (1.f + exponential(clamped(-load(x + c) * load(gain + c), -30, 30))));
    }
  }
}

void finish(const Region& region, const float* bias, Nonlinearity nonlinearity) {
  const auto apply = [region, bias](auto function) {
    for (int64_t y = 0; y < region.height; ++y) {
      for (int64_t c = 0; c < region.channels; c += kLanes) {
        const Vector shift = load(bias + c);
        float* x = region.values + y * region.row_stride + c;
#pragma GCC unroll 4
        for (int64_t n = 0; n < region.width; ++n, x += region.pixel_stride)
          store(x, function(load(x) + shift));
      }
    }
  };
  if (nonlinearity == Nonlinearity::kNone) return apply([](Vector x) { return x; });
  if (nonlinearity == Nonlinearity::kRelu) return apply([](Vector x) { return x < 0.f ? Vector{} : x; });
  apply([](Vector x) { return x * clamped(x * (1.f / 6) + 0.5f, 0, 1); });
}

namespace {

// Outputs from `x` on, N at a time and then fewer.
template <int N>
void filter_from(int64_t x, const float* const* rows, int64_t kernel, int64_t stride, const float* weights,
                 const Region output) {
  const int64_t channels = output.channels, step = stride * channels, pitch = output.pixel_stride;
  for (; x + N <= output.width; x += N) {
    for (int64_t c = 0; c < channels; c += kLanes) {
      Vector sums[N];
      unrolled<N>([&](int n) { sums[n] = Vector{}; });
      const float* tap = weights + c;
      for (int64_t i = 0; i < kernel; ++i) {
        const float* input = rows[i] + x * step + c;
        for (int64_t j = 0; j < kernel; ++j, input += channels, tap += pitch)
          unrolled<N>([&](int n) { sums[n] += load(input + n * step) * load(tap); });
      }
      unrolled<N>([&](int n) { store(output.values + (x + n) * pitch + c, sums[n]); });
    }
  }
  if constexpr (N > 1) filter_from<N / 2>(x, rows, kernel, stride, weights, output);
}

}  // namespace

void filter_row(const float* const* rows, int64_t kernel, int64_t stride, const float* weights,
                const Region& output) {
  filter_from<8>(0, rows, kernel, stride, weights, output);
}

}  // namespace zstgan::cpu::ZSTGAN_ISA
