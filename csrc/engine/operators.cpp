#include "engine/operators.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace zstgan::engine {
namespace {

using std::int64_t;
using enum cpu::Operation;

constexpr int64_t kMostSide = 1 << 14;  // of a pool's window, or of a resized map

// One use of an operator.
struct Call {
  Arrays& arrays;
  const Node& node;
  const std::vector<Array>& inputs;
  std::size_t output;
  const Array& x = inputs[0];

  bool has(std::size_t index) const { return index < inputs.size() && inputs[index].values; }
  const Array& operator[](std::size_t index) const {
    require(has(index), "an operator lacks an input");
    return inputs[index];
  }
  Shape list(std::size_t index, Shape usual = {}) const {
    return has(index) ? to_integers(arrays.values_of(inputs[index])) : usual;
  }
  std::size_t axis(int usual) const { return x.axis(node.list("axis", {usual})[0]); }
  Array apply(cpu::Operation operation, const Array& a, const Array& b) const {
    return arrays.combine(operation, a, b);
  }
  Array apply(cpu::Operation operation, const Array& a, float b = 0) const {
    return apply(operation, a, arrays.scalar(b));
  }
};

Array gate(const Call& call, float alpha, float beta) {
  const Array line = call.apply(kAdd, call.apply(kMultiply, call.x, alpha), beta);
  return call.apply(kMinimum, call.apply(kMaximum, line), 1);
}

Array clip(const Call& call) {
  const Array raised = call.has(1) ? call.apply(kMaximum, call.x, call[1]) : call.x;
  return call.has(2) ? call.apply(kMinimum, raised, call[2]) : raised;
}

Array reduce_axis(Arrays& arrays, const Array& x, std::size_t axis, bool maximum, float weight = 1) {
  return arrays.slide(x, axis, {{0}, std::vector(x.shape[axis], weight), maximum});
}

Array reduce(const Call& call) {
  const std::string& type = call.node.type;
  Shape axes(call.x.shape.size()), kept;
  std::iota(axes.begin(), axes.end(), 0);
  axes = call.list(1, call.node.list("axes", type == "GlobalAveragePool" ? Shape{2, 3} : axes));
  Array y = type == "ReduceL2" ? call.apply(kMultiply, call.x, call.x) : call.x;
  const bool is_mean = type == "ReduceMean" || type == "GlobalAveragePool";
  for (int64_t& axis : axes | std::views::reverse) {  // Threads then keep their rows.
    axis = y.axis(axis);
    y = reduce_axis(call.arrays, y, axis, type == "ReduceMax", is_mean ? 1.f / y.shape[axis] : 1);
  }
  if (type == "ReduceL2") y = call.apply(kSquareRoot, y);
  for (int64_t axis = 0; axis < std::ssize(y.shape); ++axis) {
    if (std::ranges::count(axes, axis) == 0) kept.push_back(axis);
  }
  return call.node.number("keepdims", 1) != 0 ? y : y.permuted(kept);
}

Array softmax(const Call& call) {
  const std::size_t axis = call.axis(-1);
  const Array powers =
      call.apply(kExponential, call.apply(kSubtract, call.x, reduce_axis(call.arrays, call.x, axis, true)));
  return call.apply(kDivide, powers, reduce_axis(call.arrays, powers, axis, false));
}

// A window that overhangs is moved inside, with no weight where it did not reach.
Array pool(const Call& call) {
  const Shape sizes = call.node.list("kernel_shape"), steps = call.node.list("strides", {1, 1}),
              pads = call.node.list("pads", {0, 0, 0, 0});
  Array y = call.x;
  for (const int side : {0, 1}) {
    const int64_t length = y.shape[y.axis(2 + side)], size = sizes.at(side), reach = std::min(size, length);
    const auto [least, most] = std::minmax(pads.at(side), pads.at(2 + side));
    require(0 <= least && most < size && size <= kMostSide && steps.at(side) > 0, "a pool has no window");
    Sliding windows;
    for (int64_t start = -pads.at(side); start + size <= length + pads.at(2 + side); start += steps[side]) {
      const int64_t first = windows.firsts.emplace_back(std::clamp<int64_t>(start, 0, length - reach));
      const int64_t inside = std::min(start + size, length) - std::max<int64_t>(start, 0);
      const float weight = 1.f / (call.node.number("count_include_pad", 0) != 0 ? size : inside);
      for (int64_t at = first; at < first + reach; ++at)
        windows.weights.push_back(start <= at && at < start + size ? weight : 0);
    }
    y = call.arrays.slide(y, 2 + side, windows);
  }
  return y;
}

// Bilinear. The last axis goes first, since it is the slower one and the array is then still small.
Array resize(const Call& call) {
  Array y = call.x;
  for (std::size_t axis = y.shape.size(); axis-- > 0;) {
    const int64_t length = y.shape[axis];
    const double scale =
        call.has(3) ? 1.0 * call.list(3).at(axis) / length : call.arrays.values_of(call[2]).at(axis);
    if (scale == 1) continue;
    require(length * scale <= kMostSide, "a resized map is too large");
    Sliding windows;
    for (int64_t at = 0; at + 1 <= length * scale + 1e-6; ++at) {
      const double place = std::clamp((at + 0.5) / scale - 0.5, 0.0, length - 1.0);
      const int64_t first =
          windows.firsts.emplace_back(std::min<int64_t>(place, std::max<int64_t>(length - 2, 0)));
      windows.weights.push_back(static_cast<float>(first + 1 - place));
      if (length > 1) windows.weights.push_back(static_cast<float>(place - first));
    }
    y = call.arrays.slide(y, axis, windows);
  }
  return y;
}

Array concatenate(const Call& call) {
  const std::size_t axis = call.axis(0);
  Shape shape = call.x.shape;
  for (std::size_t index = 1; index < call.inputs.size(); ++index) shape[axis] += call[index].shape.at(axis);
  const Array y = call.arrays.empty(shape);
  for (int64_t first = 0; const Array& part : call.inputs) {
    call.arrays.copy(part, y.sliced(axis, first, part.shape[axis]));
    first += part.shape[axis];
  }
  return y;
}

Array slice(const Call& call) {
  const Shape starts = call.list(1), ends = call.list(2);
  Array y = call.x;
  for (std::size_t n = 0; n < starts.size(); ++n) {
    const std::size_t axis = y.axis(call.has(3) ? call.list(3).at(n) : n);
    const int64_t length = y.shape[axis], step = call.has(4) ? call.list(4).at(n) : 1;
    const auto place = [&](int64_t at) { return std::clamp<int64_t>(at < 0 ? at + length : at, 0, length); };
    require(step > 0, "a slice runs backwards");
    y = y.sliced(axis, place(starts[n]), cpu::divide_up(place(ends.at(n)) - place(starts[n]), step), step);
  }
  return y;
}

Array split(const Call& call) {
  const Shape sizes = call.list(1);
  const int64_t count = sizes.at(call.output);
  return call.x.sliced(call.axis(0), std::accumulate(&sizes[0], &sizes[call.output], int64_t{}), count);
}

Array gather(const Call& call) {
  require(call[1].size() == 1, "the engine gathers one index at a time");
  const std::size_t axis = call.axis(0);
  const int64_t index = call.list(1)[0];
  Shape shape = call.x.shape;
  shape.insert(shape.erase(shape.begin() + axis), call[1].shape.size(), 1);
  return call.arrays.reshaped(call.x.sliced(axis, index < 0 ? index + call.x.shape[axis] : index, 1), shape);
}

Array reshape(const Call& call) {
  Shape shape = call.list(1);
  int64_t rest = call.x.size();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0) shape[axis] = call.x.shape.at(axis);
    if (shape[axis] > 0) rest /= shape[axis];
  }
  std::ranges::replace(shape, -1, rest);
  return call.arrays.reshaped(call.x, shape);
}

Array unsqueeze(const Call& call) {
  Array y{{}, {}, Shape(call.x.shape.size() + call.list(1).size(), 0)};
  for (const int64_t axis : call.list(1)) y.shape[y.axis(axis)] = 1;
  for (const int64_t extent : call.x.shape) *std::ranges::find(y.shape, 0) = extent;
  return call.arrays.reshaped(call.x, y.shape);
}

Array flatten(const Call& call) {
  const int64_t rows = size_of({call.x.shape.begin(), call.x.shape.begin() + call.axis(1)});
  return call.arrays.reshaped(call.x, {rows, call.x.size() / rows});
}

Array linear(const Call& call) {
  const Array y =
      call.arrays.multiply(call.x, call.node.number("transB", 0) != 0 ? call[1].permuted({1, 0}) : call[1]);
  return call.has(2) ? call.apply(kAdd, y, call[2]) : y;
}

// The tracer writes it only for shapes, which are finite.
Array where(const Call& call) {
  return call.apply(kAdd, call.apply(kMultiply, call.x, call[1]),
                    call.apply(kMultiply, call.apply(kEqual, call.x), call[2]));
}

template <cpu::Operation kOperation>
Array elementwise(const Call& call) {
  return call.apply(kOperation, call.x, call[call.inputs.size() - 1]);
}

const std::map<std::string, Array (*)(const Call&)> kOperators{
    {"Add", elementwise<kAdd>},
    {"AveragePool", pool},
    {"Cast", [](const Call& call) { return call.x; }},
    {"Clip", clip},
    {"Concat", concatenate},
    {"ConstantOfShape",
     [](const Call& call) {
       return call.arrays.scalar(call.node.number("value", 0)).expanded(call.list(0));
     }},
    {"Div", elementwise<kDivide>},
    {"Equal", elementwise<kEqual>},
    {"Exp", elementwise<kExponential>},
    {"Expand", [](const Call& call) { return call.x.expanded(call.list(1)); }},
    {"Flatten", flatten},
    {"Gather", gather},
    {"Gemm", linear},
    {"GlobalAveragePool", reduce},
    {"HardSigmoid",
     [](const Call& call) {
       return gate(call, call.node.number("alpha", 0.2f), call.node.number("beta", 0.5f));
     }},
    {"HardSwish", [](const Call& call) { return call.apply(kMultiply, call.x, gate(call, 1.f / 6, 0.5f)); }},
    {"Identity", [](const Call& call) { return call.x; }},
    {"MatMul", linear},
    {"Mul", elementwise<kMultiply>},
    {"Neg", [](const Call& call) { return call.apply(kMultiply, call.x, -1); }},
    {"ReduceL2", reduce},
    {"ReduceMax", reduce},
    {"ReduceMean", reduce},
    {"ReduceSum", reduce},
    {"Relu", [](const Call& call) { return call.apply(kMaximum, call.x); }},
    {"Reshape", reshape},
    {"Resize", resize},
    {"Shape",
     [](const Call& call) {
       return call.arrays.of(std::vector<float>(call.x.shape.begin(), call.x.shape.end()),
                             {std::ssize(call.x.shape)});
     }},
    {"Sigmoid", elementwise<kSigmoid>},
    {"Slice", slice},
    {"Softmax", softmax},
    {"Split", split},
    {"Sqrt", elementwise<kSquareRoot>},
    {"Sub", elementwise<kSubtract>},
    {"Transpose", [](const Call& call) { return call.x.permuted(call.node.list("perm", {1, 0})); }},
    {"Unsqueeze", unsqueeze},
    {"Where", where},
};

bool has_usual_settings(const Node& node) {
  const auto is = [&](const char* name, float usual) { return node.number(name, usual) == usual; };
  const auto says = [&](const char* name, const char* word) {
    return node.words.contains(name) && node.words.at(name) == word;
  };
  if (node.type == "Resize")
    return says("mode", "linear") && says("coordinate_transformation_mode", "half_pixel") &&
           is("antialias", 0) && !node.numbers.contains("axes");
  if (node.type == "Gemm") return is("alpha", 1) && is("beta", 1) && is("transA", 0);
  return is("ceil_mode", 0) && is("num_outputs", 0) && is("noop_with_empty_axes", 0) &&
         !node.numbers.contains("dilations") && node.words.empty() &&
         (node.type != "Shape" || node.numbers.empty());
}

}  // namespace

Operator operator_for(const Node& node, std::size_t output) {
  if (!kOperators.contains(node.type) || !has_usual_settings(node)) throw Unsupported(node.type);
  return
      [node, output, function = kOperators.at(node.type)](Arrays& arrays, const std::vector<Array>& inputs) {
        return function({arrays, node, inputs, output});
      };
}

}  // namespace zstgan::engine
