#include "ops/cpu/framing.h"

#include <pybind11/numpy.h>

#include <utility>

#include "python/bindings.h"
#include "python/tensor.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

using Pixels = py::array_t<std::uint8_t, py::array::c_style>;
using Size = std::pair<int, int>;  // width and height, as in Pillow

cpu::Rgb view(const Pixels& pixels) {
  if (pixels.ndim() != 3 || pixels.shape(2) != 3 || pixels.size() == 0 ||
      pixels.size() > 3 * cpu::kMostPixels) {
    throw py::value_error("pixels must have shape [height, width, 3], within the limits on a picture");
  }
  const cpu::PictureSize size{static_cast<int>(pixels.shape(1)), static_cast<int>(pixels.shape(0))};
  return {pixels.data(), size, 3 * pixels.shape(1)};
}

// A new picture, filled in by draw(canvas) while other Python threads run.
template <class Draw>
Pixels drawn(cpu::PictureSize size, int threads, Draw draw) {
  check_threads(threads);
  Pixels pixels({size.height, size.width, 3});
  const cpu::WritableRgb canvas{pixels.mutable_data(), size, view(pixels).row_bytes};
  {
    const py::gil_scoped_release unlocked;
    draw(canvas);
  }
  return pixels;
}

void check_picture_size(Size photo) { cpu::check_picture_size({photo.first, photo.second}); }

Size network_size(Size photo, int short_side, int stride) {
  const auto [width, height] = cpu::network_size({photo.first, photo.second}, short_side, stride);
  return {width, height};
}

Pixels resize(const Pixels& photo, Size size, int threads) {
  const cpu::Rgb source = view(photo);
  return drawn({size.first, size.second}, threads,
               [&](cpu::WritableRgb resized) { cpu::resize(source, resized, threads); });
}

Pixels centre_square(const Pixels& photo, int side, int threads) {
  const cpu::Rgb source = view(photo);
  return drawn({side, side}, threads,
               [&](cpu::WritableRgb square) { cpu::centre_square(source, square, threads); });
}

Pixels restore(const Pixels& photo, const Pixels& small, const Pixels& result, int threads) {
  const cpu::Rgb source = view(photo), before = view(small), after = view(result);
  return drawn(source.size, threads,
               [&](cpu::WritableRgb output) { cpu::restore(source, before, after, output, threads); });
}

}  // namespace

void bind_framing(py::module_& module) {
  using namespace py::literals;
  module.attr("MOST_PIXELS") = cpu::kMostPixels;
  module.def("check_picture_size", &check_picture_size, "photo"_a);
  module.def("network_size", &network_size, "photo"_a, "short_side"_a, "stride"_a);
  module.def("resize", &resize, "photo"_a, "size"_a, py::kw_only(), "threads"_a);
  module.def("centre_square", &centre_square, "photo"_a, "side"_a, py::kw_only(), "threads"_a);
  module.def("restore", &restore, "photo"_a, "small"_a, "result"_a, py::kw_only(), "threads"_a);
}

}  // namespace zstgan::python
