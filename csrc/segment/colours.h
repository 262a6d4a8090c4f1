// Images as planes of floats, to be compared and read between their pixels.
#pragma once

#include "ops/cpu/image/colour.h"
#include "segment/subject.h"

namespace zstgan::subjects {

// In an image, the spare lane holds how much each pixel counts.
using Colours = Plane<cpu::Colour>;

// With no weights, every pixel counts fully.
Colours colours_of(const std::uint8_t* pixels, ImageSize size, const float* weights = nullptr);

// Its image, weighted by its mask.
inline Colours colours_of(const Subject& subject) {
  return colours_of(subject.image.data(), subject.mask.size, subject.mask.values.data());
}

Colours colours_of(cpu::Rgb photo, Square crop, int side, int threads);

cpu::Colour mean_of(const Colours& image);

Colours halved(const Colours& plane);

// The means over 5 x 5 pixels.
Colours blurred(const Colours& plane);

inline float peak(cpu::Colour colour) { return std::max({colour[0], colour[1], colour[2]}); }

// The mean difference of the three channels, in levels.
inline float difference(cpu::Colour a, cpu::Colour b) {
  const cpu::Colour apart = cpu::most(a - b, b - a);
  return (apart[0] + apart[1] + apart[2]) * (1.f / 3);
}

// Pixels' centres are at whole numbers, and the edge repeats. Both sides are 2 or more.
template <class T>
[[gnu::always_inline]] inline T bilinear(const T* values, ImageSize size, float x, float y) {
  x = std::clamp(x, 0.f, size.width - 1.f);
  y = std::clamp(y, 0.f, size.height - 1.f);
  const int left = std::min(static_cast<int>(x), size.width - 2),
            top = std::min(static_cast<int>(y), size.height - 2);
  const T *above = values + top * size.width + left, *below = above + size.width;
  const T upper = above[0] + (x - left) * (above[1] - above[0]),
          lower = below[0] + (x - left) * (below[1] - below[0]);
  return upper + (y - top) * (lower - upper);
}

template <class T>
[[gnu::always_inline]] inline T bilinear(const Plane<T>& plane, float x, float y) {
  return bilinear(plane.values.data(), plane.size, x, y);
}

// The shares of four values in a row, for a place `t` past the second.
inline cpu::Colour catmull_rom(float t) {
  using cpu::Colour;
  return ((Colour{-0.5f, 1.5f, -1.5f, 0.5f} * t + Colour{1, -2.5f, 2, -0.5f}) * t +
          Colour{-0.5f, 0, 0.5f, 0}) *
             t +
         Colour{0, 1, 0, 0};
}

// Catmull-Rom, which stays sharp when it is applied frame after frame.
cpu::Colour bicubic(const Colours& plane, float x, float y);

// Bilinear, or else bicubic.
Colours warped(const Colours& square, const Warp& warp, bool is_sharp = false);

}  // namespace zstgan::subjects
