// A crop as the compositor takes it: in cells, which are the networks' pixels, or the photo's if those are
// larger.
#pragma once

#include <span>

#include "segment/colours.h"

namespace zstgan::subjects {

struct Cells {
  // With no `result`, the new colours are the old ones.
  Cells(cpu::Rgb photo, const Subject& subject, std::span<const std::uint8_t> result, int threads);

  Colours source;
  Colours drawn;  // the generator's colours times its alpha, and that alpha
  Colours masks;  // the subject's, the foreground's, and the coverage
  float defocus;  // 1 for a subject that is out of focus, outline and all

  ImageSize size() const { return source.size; }
};

// For each cell, its shares of the parts times their `values`, which are floats or colours.
template <class T>
Plane<T> part_map(const Subject& subject, std::span<const T> values, ImageSize size);

// For each part, the weighted sum of the plane's first three lanes over it, and then that of the weights.
std::vector<cpu::Colour> part_sums(const Subject& subject, const Colours& plane, const Plane<float>& weights);

// A plane of function(index).
template <class Function>
auto generate(ImageSize size, Function function) {
  Plane<decltype(function(0))> plane(size);
  for (std::size_t at = 0; at < plane.values.size(); ++at) plane.values[at] = function(at);
  return plane;
}

// Nearly a Gaussian of two cells.
inline Colours smoothed(const Colours& plane) { return blurred(blurred(plane)); }

// Takes a share of the finest detail out. Enlarged, the grid of the generator's pixel shuffle would show.
Colours without_grid(const Colours& plane, float share);

// The least of each lane over 3 x 3 cells.
Colours eroded(const Colours& plane);

inline float brightness(cpu::Colour colour) { return (colour[0] + colour[1] + colour[2]) * (1.f / 3); }

}  // namespace zstgan::subjects
