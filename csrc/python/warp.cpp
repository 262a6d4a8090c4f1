#include "ops/cpu/training/warp.h"

#include "python/bindings.h"
#include "python/tensor.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

using Capsule = const py::capsule&;

void warp(Capsule x, Capsule maps, bool transposed, Capsule y, int threads) {
  check_threads(threads);
  const Shape shape = Tensor(x, "x").shape(4);
  if (shape[1] > 1 << 24 || shape[2] > 1 << 24) throw py::value_error("x has a side past 2^24 pixels");
  const float* x_data = checked<float>(x, "x", {shape[0], shape[1], shape[2], 3});
  float* y_data = checked<float>(y, "y", shape);
  const cpu::WarpProblem problem{shape[0], shape[1], shape[2],
                                 checked<float>(maps, "maps", {shape[0], 2, 3})};
  const py::gil_scoped_release unlocked;
  (transposed ? cpu::warp_transposed : cpu::warp)(problem, x_data, y_data, threads);
}

}  // namespace

void bind_warp(py::module_& module) {
  using namespace py::literals;
  module.def("warp", &warp, py::kw_only(), "x"_a, "maps"_a, "transposed"_a, "y"_a, "threads"_a);
}

}  // namespace zstgan::python
