#include "ops/cpu/bottleneck.h"

#include <pybind11/stl.h>

#include <memory>

#include "python/bindings.h"
#include "python/tensor.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

using Capsule = const py::capsule&;
// A convolution's weight, in torch's order, and its bias.
using Layer = std::pair<py::capsule, py::capsule>;

std::span<const float> span_of(Capsule capsule, const std::string& name, const Shape& shape) {
  std::size_t size = 1;
  for (const std::int64_t length : shape) size *= length;
  return {Tensor(capsule, name).data<float>(shape), size};
}

Shape weight_shape(const Layer& layer, const std::string& name) { return Tensor(layer.first, name).shape(4); }

cpu::Pointwise pointwise(const Layer& layer, const std::string& name, std::int64_t inputs,
                         std::int64_t outputs) {
  return {span_of(layer.first, name, {outputs, inputs, 1, 1}),
          span_of(layer.second, name + "'s bias", {outputs})};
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
                      .depthwise = {span_of(depthwise.first, "depthwise", {channels, 1, side, side}),
                                    span_of(depthwise.second, "depthwise's bias", {channels}),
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
                              block.depthwise.reduced(batch.width), block.project.outputs})) {
    if (kept) tape = checked<float>(*kept, "tape", {block.tape_floats(batch)});
  }
};

void forward(const cpu::Bottleneck& block, Capsule x, Capsule y, const std::optional<py::capsule>& tape,
             int threads) {
  check_threads(threads);
  const Operands given(block, {x, "x"}, {y, "y"}, tape);
  const py::gil_scoped_release unlocked;
  block.forward(given.batch, given.input, given.output, given.tape, thread_scratch(), threads);
}

void backward(const cpu::Bottleneck& block, Capsule grad_y, Capsule tape, Capsule grad_x, int threads) {
  check_threads(threads);
  const Operands given(block, {grad_x, "grad_x"}, {grad_y, "grad_y"}, tape);
  const py::gil_scoped_release unlocked;
  block.backward(given.batch, given.output, given.tape, given.input, thread_scratch(), threads);
}

}  // namespace

void bind_bottleneck(py::module_& module) {
  using namespace py::literals;
  py::class_<cpu::Bottleneck>(module, "Bottleneck")
      .def(py::init(&create), py::kw_only(), "expand"_a, "depthwise"_a, "gate"_a, "project"_a, "stride"_a,
           "hard_swish"_a, "has_skip"_a)
      .def("tape_floats", [](const cpu::Bottleneck& block, std::uint32_t samples, std::uint32_t height,
                             std::uint32_t width) { return block.tape_floats({samples, height, width}); });
  module.def("bottleneck_forward", &forward, py::kw_only(), "block"_a, "x"_a, "y"_a, "tape"_a, "threads"_a);
  module.def("bottleneck_backward", &backward, py::kw_only(), "block"_a, "grad_y"_a, "tape"_a, "grad_x"_a,
             "threads"_a);
}

}  // namespace zstgan::python
