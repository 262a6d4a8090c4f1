#include "ops/cpu/training/instance_norm.h"

#include <pybind11/stl.h>

#include <memory>
#include <optional>

#include "python/bindings.h"
#include "python/tensor.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

using Capsule = const py::capsule&;

// shape is [N, H, W, C].
cpu::NormProblem checked_problem(const Shape& shape, Capsule scale, Capsule shift, float slope,
                                 bool normalised) {
  return {.samples = shape[0],
          .pixels = shape[1] * shape[2],
          .channels = shape[3],
          .scale = checked<float>(scale, "scale", {shape[0], shape[3]}),
          .shift = checked<float>(shift, "shift", {shape[0], shape[3]}),
          .slope = slope,
          .normalised = normalised};
}

float* checked_statistics(const cpu::NormProblem& problem, Capsule statistics) {
  return checked<float>(statistics, "statistics", {problem.samples, cpu::kNormStatistics, problem.channels});
}

std::unique_ptr<float[]> make_scratch(const cpu::NormProblem& problem) {
  return std::unique_ptr<float[]>(new float[cpu::instance_norm_scratch_floats(problem)]);
}

void forward(Capsule x, Capsule scale, Capsule shift, const std::optional<py::capsule>& skip, float slope,
             float epsilon, bool normalised, Capsule y, Capsule statistics, int threads) {
  check_threads(threads);
  const Tensor input(x, "x");
  const Shape& shape = input.shape(4);
  const cpu::NormProblem problem = checked_problem(shape, scale, shift, slope, normalised);
  float* statistics_data = checked_statistics(problem, statistics);
  input.with_element_type([&]<class T>() {
    const T* x_data = input.data<T>(shape);
    const T* skip_data = skip ? checked<T>(*skip, "skip (as [N, H, W, C])", shape) : nullptr;
    T* y_data = checked<T>(y, "y", shape);
    const py::gil_scoped_release unlocked;
    cpu::instance_norm_forward(problem, x_data, skip_data, epsilon, y_data, statistics_data,
                               make_scratch(problem).get(), threads);
  });
}

void backward(Capsule grad_y, Capsule x, Capsule scale, Capsule shift, Capsule statistics, float slope,
              bool normalised, Capsule grad_x, Capsule grad_scale, Capsule grad_shift, int threads) {
  check_threads(threads);
  const Tensor input(x, "x");
  const Shape& shape = input.shape(4);
  const cpu::NormProblem problem = checked_problem(shape, scale, shift, slope, normalised);
  const float* statistics_data = checked_statistics(problem, statistics);
  float* grad_scale_data = checked<float>(grad_scale, "grad_scale", {problem.samples, problem.channels});
  float* grad_shift_data = checked<float>(grad_shift, "grad_shift", {problem.samples, problem.channels});
  input.with_element_type([&]<class T>() {
    const T* x_data = input.data<T>(shape);
    const T* grad_y_data = checked<T>(grad_y, "grad_y", shape);
    T* grad_x_data = checked<T>(grad_x, "grad_x", shape);
    const py::gil_scoped_release unlocked;
    cpu::instance_norm_backward(problem, grad_y_data, x_data, statistics_data, grad_x_data, grad_scale_data,
                                grad_shift_data, make_scratch(problem).get(), threads);
  });
}

}  // namespace

void bind_instance_norm(py::module_& module) {
  using namespace py::literals;
  module.attr("NORM_STATISTICS") = cpu::kNormStatistics;
  module.def("instance_norm_forward", &forward, py::kw_only(), "x"_a, "scale"_a, "shift"_a, "skip"_a,
             "slope"_a, "epsilon"_a, "normalised"_a = true, "y"_a, "statistics"_a, "threads"_a);
  module.def("instance_norm_backward", &backward, py::kw_only(), "grad_y"_a, "x"_a, "scale"_a, "shift"_a,
             "statistics"_a, "slope"_a, "normalised"_a = true, "grad_x"_a, "grad_scale"_a, "grad_shift"_a,
             "threads"_a);
}

}  // namespace zstgan::python
