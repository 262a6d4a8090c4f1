// The pieces of frozen blocks. Maps are [pixels, pitch] floats, with the pitch in whole blocks.
#pragma once

#include <cstdint>

namespace zstgan::cpu {

enum class Curve { kRelu, kHardSwish, kHardSigmoid };

// One image through a filter for each channel, padded by kernel / 2 zeros. The stride is 1 or 2.
struct Depthwise {
  std::int64_t height;  // of the input
  std::int64_t width;
  std::int64_t pitch;
  int kernel;
  int stride;
  const float* weights;  // [kernel, kernel, pitch]
};

// Pointers named bias, gain, offset and totals are to one value for each channel.
struct FrozenKernels {
  void (*depthwise)(const Depthwise& layer, const float* x, float* y);
  void (*depthwise_transposed)(const Depthwise& layer, const float* y, float* x);
  // x = curve(x + bias). `slopes` gets the derivative, unless it is null.
  void (*bend)(std::int64_t pixels, std::int64_t pitch, Curve curve, const float* bias, float* x,
               float* slopes);
  // totals = share * the sum over pixels of x * factors. `factors` may be null.
  void (*pool)(std::int64_t pixels, std::int64_t pitch, const float* x, const float* factors, float share,
               float* totals);
  // y = (x * gain + offset) * factors. Any of the three may be null, and y may be x.
  void (*rescale)(std::int64_t pixels, std::int64_t pitch, const float* x, const float* gain,
                  const float* offset, const float* factors, float* y);
  // y = x + bias + skip, between pitches of any size. `skip` has y's pitch. It and `bias` may be null.
  void (*repitch)(std::int64_t pixels, std::int64_t channels, const float* x, std::int64_t x_pitch,
                  const float* bias, const float* skip, float* y, std::int64_t y_pitch);
};

#ifdef ZSTGAN_ISA
namespace ZSTGAN_ISA {
FrozenKernels frozen_kernels();
}
#endif

}  // namespace zstgan::cpu
