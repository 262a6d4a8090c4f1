#include "ops/cpu/image/framing.h"

#include <utility>

#include "python/arrays.h"
#include "python/bindings.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

using Size = std::pair<int, int>;  // width and height, as in Pillow

void check_image_size(Size photo) { cpu::check_image_size({photo.first, photo.second}); }

Size network_size(Size photo, int short_side, int stride) {
  const auto [width, height] = cpu::network_size({photo.first, photo.second}, short_side, stride);
  return {width, height};
}

Pixels resize(const Pixels& photo, Size size, int threads) {
  const cpu::Rgb source = view(photo);
  return drawn({size.first, size.second}, threads,
               [&](cpu::WritableRgb resized) { cpu::resize(source, resized, threads); });
}

Pixels centre_crop(const Pixels& photo, int side, int threads) {
  const cpu::Rgb source = view(photo);
  return drawn({side, side}, threads,
               [&](cpu::WritableRgb square) { cpu::centre_crop(source, square, threads); });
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
  module.def("check_image_size", &check_image_size, "photo"_a);
  module.def("network_size", &network_size, "photo"_a, "short_side"_a, "stride"_a);
  module.def("resize", &resize, "photo"_a, "size"_a, py::kw_only(), "threads"_a);
  module.def("centre_crop", &centre_crop, "photo"_a, "side"_a, py::kw_only(), "threads"_a);
  module.def("restore", &restore, "photo"_a, "small"_a, "result"_a, py::kw_only(), "threads"_a);
}

}  // namespace zstgan::python
