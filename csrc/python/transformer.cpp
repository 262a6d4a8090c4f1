#include "ops/cpu/training/transformer.h"

#include <pybind11/stl.h>

#include <optional>

#include "python/bindings.h"
#include "python/tensor.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

using Capsule = const py::capsule&;
// A layer's weight, in torch's order, and its bias.
using Layer = std::pair<py::capsule, py::capsule>;

cpu::TransformerBlock create(const Layer& qkv, const Layer& project, const Layer& expand,
                             const Layer& contract, int heads, float epsilon, bool may_round) {
  const Shape shape = Tensor(expand.first, "expand").shape(2);
  const std::int64_t hidden = shape[0], width = shape[1];
  if (heads < 1 || width % (heads * cpu::kChannelBlock) != 0 || hidden % cpu::kChannelBlock != 0) {
    throw py::value_error("a head's width and the hidden width must be multiples of 16");
  }
  const auto dense = [&](const Layer& layer, const char* name, std::int64_t inputs, std::int64_t outputs) {
    const float* weight = checked<float>(layer.first, name, {outputs, inputs});
    const float* bias = Tensor(layer.second, std::string(name) + "'s bias").data<float>({outputs});
    return cpu::Dense({weight, weight + outputs * inputs}, {bias, bias + outputs}, may_round);
  };
  return {.qkv = dense(qkv, "qkv", width, 3 * width),
          .project = dense(project, "project", width, width),
          .expand = dense(expand, "expand", width, hidden),
          .contract = dense(contract, "contract", hidden, width),
          .heads = heads,
          .epsilon = epsilon};
}

struct Operands {
  cpu::Sequences batch;
  float *input, *output, *tape = nullptr;

  Operands(const cpu::TransformerBlock& block, const Tensor& x, const Tensor& y,
           const std::optional<py::capsule>& kept)
      : batch{x.shape(3)[0], x.shape(3)[1]},
        input(x.data<float>({batch.samples, batch.tokens, block.width()})),
        output(y.data<float>(x.shape(3))) {
    if (kept) tape = checked<float>(*kept, "tape", {block.tape_floats(batch)});
  }
};

void forward(const cpu::TransformerBlock& block, Capsule x, Capsule y, const std::optional<py::capsule>& tape,
             int threads) {
  check_threads(threads);
  const Operands given(block, {x, "x"}, {y, "y"}, tape);
  const py::gil_scoped_release unlocked;
  block.forward(given.batch, given.input, given.output, given.tape, thread_scratch(), threads);
}

void backward(const cpu::TransformerBlock& block, Capsule grad_y, Capsule tape, Capsule grad_x, int threads) {
  check_threads(threads);
  const Operands given(block, {grad_x, "grad_x"}, {grad_y, "grad_y"}, tape);
  const py::gil_scoped_release unlocked;
  block.backward(given.batch, given.output, given.tape, given.input, thread_scratch(), threads);
}

}  // namespace

void bind_transformer(py::module_& module) {
  using namespace py::literals;
  py::class_<cpu::TransformerBlock>(module, "TransformerBlock")
      .def(py::init(&create), py::kw_only(), "qkv"_a, "project"_a, "expand"_a, "contract"_a, "heads"_a,
           "epsilon"_a, "may_round"_a)
      .def("tape_floats", [](const cpu::TransformerBlock& block, std::uint32_t samples,
                             std::uint32_t tokens) { return block.tape_floats({samples, tokens}); });
  module.def("transformer_forward", &forward, py::kw_only(), "block"_a, "x"_a, "y"_a, "tape"_a, "threads"_a);
  module.def("transformer_backward", &backward, py::kw_only(), "block"_a, "grad_y"_a, "tape"_a, "grad_x"_a,
             "threads"_a);
}

}  // namespace zstgan::python
