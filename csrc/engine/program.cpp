#include "engine/program.h"

#include <algorithm>
#include <cmath>

#include "ops/cpu/inference/depthwise.h"

namespace zstgan::engine {
namespace {

using std::int64_t;

constexpr char kOtherChannels[] = "a convolution is given other channels than it takes";

// A convolution with the batch norm and the activation after it.
struct Folded {
  std::string input;
  cpu::ConvolutionShape shape;
  bool is_depthwise;
  std::vector<float> weights;
  cpu::Epilogue epilogue;
};

Array output_of(Arrays& arrays, const cpu::FeatureMap& map, int64_t channels) {
  return arrays.empty({1, channels, map.height, map.width}, Layout::kWholeMap);
}

Operator convolving(const Folded& layer) {
  const auto convolution = std::make_shared<cpu::Convolution>(layer.shape, layer.weights, layer.epilogue);
  return [convolution, shape = layer.shape](Arrays& arrays, const std::vector<Array>& inputs) {
    const bool is_padded = shape.input_pitch == cpu::padded(shape.inputs);
    const Array x = is_padded ? arrays.as_map(inputs[0])
                              : arrays.dense(inputs[0].permuted({0, 2, 3, 1})).permuted({0, 3, 1, 2});
    require(x.shape[0] == 1 && x.shape[1] == shape.inputs, kOtherChannels);
    const Array y = output_of(arrays, convolution->output_for({x.map()}), shape.outputs);
    convolution->run({x.map()}, y.map(), {}, arrays.scratch, arrays.threads);
    return y;
  };
}

Operator filtering(const Folded& layer, const std::optional<Folded>& expansion) {
  const auto filter = std::make_shared<cpu::Depthwise>(layer.shape, layer.weights, layer.epilogue);
  if (expansion) {
    require(expansion->shape.outputs == layer.shape.inputs, kOtherChannels);
    filter->set_expansion(expansion->shape, expansion->weights, expansion->epilogue);
  }
  const int64_t taken = (expansion ? *expansion : layer).shape.inputs;
  return [filter, taken, channels = layer.shape.outputs](Arrays& arrays, const std::vector<Array>& inputs) {
    const Array x = arrays.as_map(inputs[0]), y = output_of(arrays, filter->output_for({x.map()}), channels);
    require(x.shape[1] == taken, kOtherChannels);
    filter->run(x.map(), y.map(), arrays.scratch, arrays.threads);
    return y;
  };
}

}  // namespace

// It works back from the output, so that a step comes only once something needs it.
class Program::Compiler {
 public:
  Compiler(OnnxGraph& graph, bool may_round, std::vector<Step>& steps)
      : graph_(graph), may_round_(may_round), steps_(steps) {
    for (const std::string& input : graph.inputs) add(input, {});
    add("", {});
    const auto is_known = [&](const std::string& name) {
      return places_.contains(name) || graph.constants.contains(name) || makers_.contains(name);
    };
    for (const Node& node : graph.nodes) {
      for (const std::string& input : node.inputs) {
        require(is_known(input), "the ONNX graph is out of order");
        ++readers_[input];
      }
      for (const std::string& output : node.outputs) {
        require(!is_known(output), "the ONNX graph repeats a name");
        makers_[output] = &node;
      }
      note_integers(node);
    }
  }

  const Node* maker_of(const std::string& name) const {
    return makers_.contains(name) ? makers_.at(name) : nullptr;
  }

  std::size_t place_of(const std::string& name) {
    if (places_.contains(name)) return places_.at(name);
    if (graph_.constants.contains(name)) return add(name, {.constant = graph_.constants.at(name)});
    if (const std::optional<Folded> layer = fold(name)) {
      if (!layer->is_depthwise) return add(name, {convolving(*layer), {place_of(layer->input)}});
      std::optional<Folded> before = readers_[layer->input] == 1 ? fold(layer->input) : std::nullopt;
      if (before && (before->is_depthwise || before->shape.kernel * before->shape.stride > 1)) before.reset();
      return add(name, {filtering(*layer, before), {place_of((before ? before : layer)->input)}});
    }
    const Node& node = *makers_.at(name);
    Step step{operator_for(node, std::ranges::find(node.outputs, name) - node.outputs.begin())};
    std::vector<Array> known;
    for (const std::string& input : node.inputs) {
      const std::size_t place = step.inputs.emplace_back(place_of(input));
      if (input.empty() || steps_[place].constant.values) known.push_back(steps_[place].constant);
    }
    return add(name,
               known.size() < node.inputs.size() ? step : Step{.constant = step.compute(arrays_, known)});
  }

 private:
  std::size_t add(const std::string& name, Step step) {
    for (const std::size_t input : step.inputs) steps_[input].last_reader = steps_.size();
    steps_.push_back(std::move(step));
    return places_[name] = steps_.size() - 1;
  }

  // Integers are held as floats, which neither divide nor convert as integers do.
  void note_integers(const Node& node) {
    const bool reads =
        graph_.integers.contains(node.inputs[node.type == "Where" ? node.inputs.size() - 1 : 0]);
    const bool writes = node.type == "Cast" ? node.number("to", 1) != 1 : reads || node.type == "Shape";
    if (node.type == "Div" ? reads : node.type == "Cast" && writes && !reads)
      throw Unsupported("integer " + node.type);
    if (writes) graph_.integers.insert(node.outputs.begin(), node.outputs.end());
  }

  Array constant(const Node& node, std::size_t input) {
    const std::string& name = node.inputs.at(input);
    const Array found =
        graph_.constants.contains(name) ? graph_.constants.at(name) : steps_[place_of(name)].constant;
    if (!found.values) throw Unsupported("a weight that is computed");
    return found;
  }

  // The convolution whose last step gives `name`, if there is one.
  std::optional<Folded> fold(const std::string& name) {
    const Node *node = maker_of(name), *norm = nullptr;
    const auto passes = [&](const char* type) {
      if (!node || node->type != type) return false;
      node = readers_[node->inputs[0]] == 1 ? maker_of(node->inputs[0]) : nullptr;
      return true;
    };
    using enum cpu::Nonlinearity;
    const cpu::Nonlinearity nonlinearity = passes("Relu") ? kRelu : passes("HardSwish") ? kHardSwish : kNone;
    if (const Node* last = node; passes("BatchNormalization")) norm = last;
    if (!node || node->type != "Conv") return {};

    Folded layer = read_convolution(*node);
    layer.epilogue.nonlinearity = nonlinearity;
    if (norm) fold_norm(*norm, layer);
    layer.epilogue.bias.resize(cpu::padded(layer.shape.outputs));
    return layer;
  }

  Folded read_convolution(const Node& node) {
    const Array weights = constant(node, 1);
    const Shape &sides = weights.shape, steps = node.list("strides", {1, 1});
    const int64_t groups = node.list("group", {1})[0], kernel = sides.at(2), inputs = groups * sides[1];
    if (sides != Shape{sides[0], sides[1], kernel, kernel} || kernel > cpu::kMostKernel ||
        steps != Shape(2, steps[0]) || steps[0] < 1 || steps[0] > kernel ||
        node.list("pads", Shape(4)) != Shape(4, (kernel - 1) / 2) ||
        (kernel > 1 && node.list("dilations", {1, 1}) != Shape{1, 1}) ||
        (groups != 1 && (groups != sides[0] || sides[1] != 1)) || !node.words.empty())
      throw Unsupported("a convolution's shape");
    const int64_t pitch = inputs <= 4 && kernel > 1 ? inputs : cpu::padded(inputs);
    return {
        node.inputs[0],
        {inputs, pitch, sides[0], static_cast<int>(kernel), static_cast<int>(steps[0]), false, may_round_},
        groups > 1,
        arrays_.values_of(weights),
        {node.inputs.size() > 2 ? for_channels(node, 2, sides[0]) : std::vector<float>(sides[0])}};
  }

  std::vector<float> for_channels(const Node& node, std::size_t input, int64_t channels) {
    return arrays_.values_of(arrays_.reshaped(constant(node, input), {channels}));
  }

  void fold_norm(const Node& norm, Folded& layer) {
    const int64_t channels = layer.shape.outputs, each = std::ssize(layer.weights) / channels;
    const auto scale = for_channels(norm, 1, channels), shift = for_channels(norm, 2, channels),
               mean = for_channels(norm, 3, channels), variance = for_channels(norm, 4, channels);
    for (int64_t c = 0; c < channels; ++c) {
      const float gain = scale[c] / std::sqrt(variance[c] + norm.number("epsilon", 1e-5f));
      for (float& weight : std::span(layer.weights).subspan(c * each, each)) weight *= gain;
      layer.epilogue.bias[c] = (layer.epilogue.bias[c] - mean[c]) * gain + shift[c];
    }
  }

  OnnxGraph& graph_;
  bool may_round_;
  std::vector<Step>& steps_;
  Arrays arrays_;
  std::map<std::string, const Node*> makers_;
  std::map<std::string, int> readers_;
  std::map<std::string, std::size_t> places_;
};

Program::Program(OnnxGraph graph, bool may_round) : inputs_(graph.inputs) {
  output_ = Compiler(graph, may_round, steps_).place_of(graph.output);
  steps_[output_].last_reader = steps_.size();
  for (Step& step : steps_) {
    if (step.last_reader == 0) step.constant = {};  // It was only folded.
  }
}

Array Program::run(const std::vector<Array>& inputs, Arrays& arrays) const {
  std::vector<Array> values = inputs, given;
  values.resize(steps_.size());
  for (std::size_t place = inputs.size(); place <= output_; ++place) {
    const Step& step = steps_[place];
    for (const std::size_t input : step.inputs) given.push_back(values[input]);
    values[place] = step.compute ? step.compute(arrays, given) : step.constant;
    for (const std::size_t input : step.inputs) {
      if (steps_[input].last_reader == place) values[input] = {};
    }
    given.clear();
  }
  return values[output_];
}

}  // namespace zstgan::engine
