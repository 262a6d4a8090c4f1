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
  const Vector limit = Vector{} + 30.f;
  for (int64_t pixel = 0; pixel < pixels; ++pixel, x += channels) {
    for (int64_t c = 0; c < channels; c += kLanes) {
      Vector power = -load(x + c) * load(gain + c);
      power = power < limit ? power : limit;
      power = power > -limit ? power : -limit;
      store(x + c, 1.f / (1.f + exponential(power)));
    }
  }
}

}  // namespace zstgan::cpu::ZSTGAN_ISA
