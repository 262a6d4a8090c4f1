// NumPy arrays as the C++ side takes them.
#pragma once

#include <pybind11/numpy.h>

#include <span>

#include "ops/cpu/image/framing.h"
#include "python/tensor.h"

namespace zstgan::python {

using Pixels = pybind11::array_t<std::uint8_t, pybind11::array::c_style>;
using Floats = pybind11::array_t<float, pybind11::array::c_style>;

template <class T>
std::span<const T> span_of(const pybind11::array_t<T, pybind11::array::c_style>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

inline cpu::Rgb view(const Pixels& pixels) {
  if (pixels.ndim() != 3 || pixels.shape(2) != 3 || pixels.size() == 0 ||
      pixels.size() > 3 * cpu::kMostPixels) {
    throw pybind11::value_error("pixels must have shape [height, width, 3], within the limits on an image");
  }
  const cpu::ImageSize size{static_cast<int>(pixels.shape(1)), static_cast<int>(pixels.shape(0))};
  return {pixels.data(), size, 3 * pixels.shape(1)};
}

// A new image, filled in by draw(canvas) while other Python threads run.
template <class Draw>
Pixels drawn(cpu::ImageSize size, int threads, Draw draw) {
  check_threads(threads);
  Pixels pixels({size.height, size.width, 3});
  const cpu::WritableRgb canvas{pixels.mutable_data(), size, view(pixels).row_bytes};
  {
    const pybind11::gil_scoped_release unlocked;
    draw(canvas);
  }
  return pixels;
}

}  // namespace zstgan::python
