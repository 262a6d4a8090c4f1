#include "ops/cpu/training/bottleneck.h"

#include <memory>

#include "python/bindings.h"
#include "python/frozen.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

Shape weight_shape(const Layer& layer, const std::string& name) { return Tensor(layer.first, name).shape(4); }

cpu::Dense pointwise(const Layer& layer, const std::string& name, std::int64_t inputs, std::int64_t outputs) {
  return {floats_of(layer.first, name, {outputs, inputs, 1, 1}),
          floats_of(layer.second, name + "'s bias", {outputs})};
}

std::unique_ptr<cpu::Bottleneck> create(const std::optional<Layer>& expand, const Layer& depthwise,
                                        const std::optional<std::pair<Layer, Layer>>& gate,
                                        const Layer& project, int stride, bool hard_swish, bool has_skip) {
  const Shape filters = weight_shape(depthwise, "depthwise");
  const std::int64_t channels = filters[0], side = filters[2], outputs = weight_shape(project, "project")[0];
  if (side % 2 == 0 || stride < 1 || stride > 2) {
    throw py::value_error("depthwise must have an odd kernel and a stride of 1 or 2");
  }
  auto block = std::make_unique<cpu::Bottleneck>(
      cpu::Bottleneck{.expand = {},
                      .depthwise = {floats_of(depthwise.first, "depthwise", {channels, 1, side, side}),
                                    floats_of(depthwise.second, "depthwise's bias", {channels}),
                                    static_cast<int>(side), stride},
                      .gate = {},
                      .project = pointwise(project, "project", channels, outputs),
                      .curve = hard_swish ? cpu::Curve::kHardSwish : cpu::Curve::kRelu,
                      .has_skip = has_skip});
  if (expand) block->expand = pointwise(*expand, "expand", weight_shape(*expand, "expand")[1], channels);
  if (gate) {
    const std::int64_t squeezed = weight_shape(gate->first, "squeeze")[0];
    block->gate = {pointwise(gate->first, "squeeze", channels, squeezed),
                   pointwise(gate->second, "excite", squeezed, channels)};
  }
  if (has_skip && (stride > 1 || block->inputs() != outputs)) {
    throw py::value_error("a block with a skip must keep its input's shape");
  }
  return block;
}

struct Operands {
  cpu::Batch batch;
  float *input, *output, *tape = nullptr;

  Operands(const cpu::Bottleneck& block, const Tensor& x, const Tensor& y,
           const std::optional<py::capsule>& kept)
      : batch{x.shape(4)[0], x.shape(4)[1], x.shape(4)[2]},
        input(x.data<float>({batch.samples, batch.height, batch.width, block.inputs()})),
        output(y.data<float>({batch.samples, block.depthwise.reduced(batch.height),
                              block.depthwise.reduced(batch.width), block.project.outputs()})) {
    if (kept) tape = checked<float>(*kept, "tape", {block.tape_floats(batch)});
  }
};

}  // namespace

void bind_bottleneck(py::module_& module) {
  using namespace py::literals;
  py::class_<cpu::Bottleneck>(module, "Bottleneck")
      .def(py::init(&create), py::kw_only(), "expand"_a, "depthwise"_a, "gate"_a, "project"_a, "stride"_a,
           "hard_swish"_a, "has_skip"_a)
      .def("tape_floats", [](const cpu::Bottleneck& block, std::uint32_t samples, std::uint32_t height,
                             std::uint32_t width) { return block.tape_floats({samples, height, width}); });
  bind_frozen_passes<cpu::Bottleneck, Operands>(module, "bottleneck");
}

}  // namespace zstgan::python
