// zstgan._cuda. It trusts its addresses: zstgan.ops, its one caller, has checked the tensors.
#include <pybind11/pybind11.h>

#include <cstdint>

#include "ops/cuda/instance_norm.h"
#include "ops/cuda/penalty.h"

namespace py = pybind11;
using namespace py::literals;
using namespace zstgan::cuda;

namespace {

using Address = std::uintptr_t;
using std::int64_t;

void* elements(Address address) { return reinterpret_cast<void*>(address); }
float* floats(Address address) { return reinterpret_cast<float*>(address); }

void bind_instance_norm(py::module_& module) {
  module.attr("NORM_STATISTICS") = kNormStatistics;
  py::class_<NormProblem>(module, "NormProblem", py::module_local())
      .def(py::init([](ElementType type, int64_t samples, int64_t pixels, int64_t channels, Address scale,
                       Address shift, float slope) {
        return NormProblem{type, samples, pixels, channels, floats(scale), floats(shift), slope};
      }));
  module.def("instance_norm_scratch_floats", &instance_norm_scratch_floats, "problem"_a, "queue"_a);
  module.def(
      "instance_norm_forward",
      [](const NormProblem& problem, Address x, Address skip, float epsilon, Address y, Address statistics,
         Address scratch, Queue queue) {
        instance_norm_forward(problem, elements(x), elements(skip), epsilon, elements(y), floats(statistics),
                              floats(scratch), queue);
      },
      "problem"_a, "x"_a, "skip"_a, "epsilon"_a, "y"_a, "statistics"_a, "scratch"_a, "queue"_a);
  module.def(
      "instance_norm_backward",
      [](const NormProblem& problem, Address grad_y, Address x, Address statistics, Address grad_x,
         Address grad_scale, Address grad_shift, Address scratch, Queue queue) {
        instance_norm_backward(problem, elements(grad_y), elements(x), floats(statistics), elements(grad_x),
                               floats(grad_scale), floats(grad_shift), floats(scratch), queue);
      },
      "problem"_a, "grad_y"_a, "x"_a, "statistics"_a, "grad_x"_a, "grad_scale"_a, "grad_shift"_a, "scratch"_a,
      "queue"_a);
}

void bind_penalty(py::module_& module) {
  module.attr("PENALTY_SCRATCH") = kPenaltyScratch;
  py::class_<Batch>(module, "Batch", py::module_local()).def(py::init<ElementType, int64_t, int64_t>());
  module.def(
      "mix_samples",
      [](Batch batch, Address real, Address fake, Address mix, Address mixed, Queue queue) {
        mix_samples(batch, elements(real), elements(fake), floats(mix), elements(mixed), queue);
      },
      "batch"_a, "real"_a, "fake"_a, "mix"_a, "mixed"_a, "queue"_a);
  module.def(
      "norm_penalty_forward",
      [](Batch batch, Address x, float epsilon, Address penalty, Address norms, Address scratch,
         Queue queue) {
        norm_penalty_forward(batch, elements(x), epsilon, floats(penalty), floats(norms), floats(scratch),
                             queue);
      },
      "batch"_a, "x"_a, "epsilon"_a, "penalty"_a, "norms"_a, "scratch"_a, "queue"_a);
  module.def(
      "norm_penalty_backward",
      [](Batch batch, Address grad_penalty, Address x, Address norms, Address grad_x, Queue queue) {
        norm_penalty_backward(batch, floats(grad_penalty), elements(x), floats(norms), elements(grad_x),
                              queue);
      },
      "batch"_a, "grad_penalty"_a, "x"_a, "norms"_a, "grad_x"_a, "queue"_a);
}

}  // namespace

PYBIND11_MODULE(_cuda, module) {
  module.doc() = "zstgan's CUDA kernels. Tensors are device addresses, and the caller allocates everything.";
  module.attr("BUILD") = ZSTGAN_CUDA_BUILD;
  py::enum_<ElementType>(module, "ElementType", py::module_local())
      .value("float32", ElementType::kFloat32)
      .value("float16", ElementType::kFloat16)
      .value("bfloat16", ElementType::kBFloat16);
  py::class_<Queue>(module, "Queue", py::module_local())
      .def(py::init(
          [](Address stream, int multiprocessors) { return Queue{elements(stream), multiprocessors}; }));
  module.def("device_problem", &device_problem);
  bind_instance_norm(module);
  bind_penalty(module);
}
