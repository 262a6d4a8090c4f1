#include "ops/cpu/training/transformer.h"

#include "python/bindings.h"
#include "python/frozen.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

cpu::TransformerBlock create(const Layer& qkv, const Layer& project, const Layer& expand,
                             const Layer& contract, int heads, float epsilon, bool may_round) {
  const Shape shape = Tensor(expand.first, "expand").shape(2);
  const std::int64_t hidden = shape[0], width = shape[1];
  if (heads < 1 || width % (heads * cpu::kChannelBlock) != 0 || hidden % cpu::kChannelBlock != 0) {
    throw py::value_error("a head's width and the hidden width must be multiples of 16");
  }
  const auto dense = [&](const Layer& layer, const std::string& name, std::int64_t inputs,
                         std::int64_t outputs) {
    return cpu::Dense(floats_of(layer.first, name, {outputs, inputs}),
                      floats_of(layer.second, name + "'s bias", {outputs}), may_round);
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

}  // namespace

void bind_transformer(py::module_& module) {
  using namespace py::literals;
  py::class_<cpu::TransformerBlock>(module, "TransformerBlock")
      .def(py::init(&create), py::kw_only(), "qkv"_a, "project"_a, "expand"_a, "contract"_a, "heads"_a,
           "epsilon"_a, "may_round"_a)
      .def("tape_floats", [](const cpu::TransformerBlock& block, std::uint32_t samples,
                             std::uint32_t tokens) { return block.tape_floats({samples, tokens}); });
  bind_frozen_passes<cpu::TransformerBlock, Operands>(module, "transformer");
}

}  // namespace zstgan::python
