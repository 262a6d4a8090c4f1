#include "ops/cpu/training/winograd.h"

#include <pybind11/stl.h>

#include <optional>

#include "python/bindings.h"
#include "python/tensor.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

using Capsule = const py::capsule&;
using Optional = const std::optional<py::capsule>&;

struct Operands {
  cpu::WinogradProblem problem;
  Shape input, filters, output;
  const float *x, *weights;

  Operands(Capsule x_capsule, Capsule weight_capsule)
      : input(Tensor(x_capsule, "x").shape(4)), filters(Tensor(weight_capsule, "weight").shape(4)) {
    const std::int64_t kernel = filters[1], stride = kernel - 2;
    if (kernel != 3 && kernel != 4) throw py::value_error("weight must be 3x3 or 4x4");
    problem = {input[0], input[1], input[2], input[3], filters[0], static_cast<int>(stride)};
    output = {input[0], input[1] / stride, input[2] / stride, filters[0]};
    x = checked<float>(x_capsule, "x", input);
    weights = checked<float>(weight_capsule, "weight", {filters[0], kernel, kernel, input[3]});
  }
};

void forward(Capsule x, Capsule weight, Optional bias, Capsule y, int threads) {
  check_threads(threads);
  const Operands given(x, weight);
  const float* bias_data = bias ? checked<float>(*bias, "bias", {given.problem.outputs}) : nullptr;
  float* y_data = checked<float>(y, "y", given.output);
  const py::gil_scoped_release unlocked;
  cpu::winograd_forward(given.problem, given.x, given.weights, bias_data, y_data, thread_scratch(), threads);
}

void backward(Capsule grad_y, Capsule x, Capsule weight, Optional grad_x, Optional grad_weight, int threads) {
  check_threads(threads);
  const Operands given(x, weight);
  const float* signal = checked<float>(grad_y, "grad_y", given.output);
  float* to_x = grad_x ? checked<float>(*grad_x, "grad_x", given.input) : nullptr;
  float* to_weight = grad_weight ? checked<float>(*grad_weight, "grad_weight", given.filters) : nullptr;
  const py::gil_scoped_release unlocked;
  if (to_weight)
    cpu::winograd_weight_gradient(given.problem, signal, given.x, to_weight, thread_scratch(), threads);
  if (to_x)
    cpu::winograd_input_gradient(given.problem, signal, given.weights, to_x, thread_scratch(), threads);
}

}  // namespace

void bind_winograd(py::module_& module) {
  using namespace py::literals;
  module.def("winograd_forward", &forward, py::kw_only(), "x"_a, "weight"_a, "bias"_a, "y"_a, "threads"_a);
  module.def("winograd_backward", &backward, py::kw_only(), "grad_y"_a, "x"_a, "weight"_a, "grad_x"_a,
             "grad_weight"_a, "threads"_a);
}

}  // namespace zstgan::python
