#include "ops/cpu/training/penalty.h"

#include "python/bindings.h"
#include "python/tensor.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

using Capsule = const py::capsule&;

void mix_samples(Capsule real, Capsule fake, Capsule mix, Capsule mixed, int threads) {
  check_threads(threads);
  const Tensor input(real, "real");
  const Shape& shape = input.shape(2);
  const float* mix_data = checked<float>(mix, "mix", {shape[0]});
  input.with_element_type([&]<class T>() {
    const T* real_data = input.data<T>(shape);
    const T* fake_data = checked<T>(fake, "fake", shape);
    T* mixed_data = checked<T>(mixed, "mixed", shape);
    const py::gil_scoped_release unlocked;
    cpu::mix_samples({shape[0], shape[1]}, real_data, fake_data, mix_data, mixed_data, threads);
  });
}

void forward(Capsule x, float epsilon, Capsule penalty, Capsule norms, int threads) {
  check_threads(threads);
  const Tensor input(x, "x");
  const Shape& shape = input.shape(2);
  float* penalty_data = checked<float>(penalty, "penalty", {});
  float* norms_data = checked<float>(norms, "norms", {shape[0]});
  input.with_element_type([&]<class T>() {
    const T* x_data = input.data<T>(shape);
    const py::gil_scoped_release unlocked;
    *penalty_data = cpu::norm_penalty_forward({shape[0], shape[1]}, x_data, epsilon, norms_data, threads);
  });
}

void backward(Capsule grad_penalty, Capsule x, Capsule norms, Capsule grad_x, int threads) {
  check_threads(threads);
  const Tensor input(x, "x");
  const Shape& shape = input.shape(2);
  const float upstream = *checked<float>(grad_penalty, "grad_penalty", {});
  const float* norms_data = checked<float>(norms, "norms", {shape[0]});
  input.with_element_type([&]<class T>() {
    const T* x_data = input.data<T>(shape);
    T* grad_x_data = checked<T>(grad_x, "grad_x", shape);
    const py::gil_scoped_release unlocked;
    cpu::norm_penalty_backward({shape[0], shape[1]}, upstream, x_data, norms_data, grad_x_data, threads);
  });
}

}  // namespace

void bind_penalty(py::module_& module) {
  using namespace py::literals;
  module.def("mix_samples", &mix_samples, py::kw_only(), "real"_a, "fake"_a, "mix"_a, "mixed"_a, "threads"_a);
  module.def("norm_penalty_forward", &forward, py::kw_only(), "x"_a, "epsilon"_a, "penalty"_a, "norms"_a,
             "threads"_a);
  module.def("norm_penalty_backward", &backward, py::kw_only(), "grad_penalty"_a, "x"_a, "norms"_a,
             "grad_x"_a, "threads"_a);
}

}  // namespace zstgan::python
