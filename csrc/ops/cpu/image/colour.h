// A pixel as one vector of four floats, in levels. The fourth is spare.
#pragma once

#include <algorithm>
#include <cstdint>

namespace zstgan::cpu {

using Colour = float __attribute__((vector_size(16)));

inline Colour least(Colour a, Colour b) { return a < b ? a : b; }
inline Colour most(Colour a, Colour b) { return a > b ? a : b; }
inline float dot(Colour a, Colour b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline float ramp(float x, float from, float to) { return std::clamp((x - from) / (to - from), 0.f, 1.f); }

inline Colour load(const std::uint8_t* pixel) {
  return Colour{static_cast<float>(pixel[0]), static_cast<float>(pixel[1]), static_cast<float>(pixel[2])};
}

inline void store(std::uint8_t* pixel, Colour colour) {
  const Colour levels = least(most(colour, Colour{}), Colour{} + 255) + 0.5f;
  for (int c = 0; c < 3; ++c) pixel[c] = static_cast<std::uint8_t>(levels[c]);
}

inline void store(std::uint8_t* pixel, float grey) {
  *pixel = static_cast<std::uint8_t>(std::clamp(grey, 0.f, 255.f) + 0.5f);
}

}  // namespace zstgan::cpu
