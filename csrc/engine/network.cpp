#include "engine/network.h"

#include <algorithm>
#include <cmath>

namespace zstgan::engine {
namespace {

using std::int64_t;

constexpr double kEpsilon = 1e-5;  // as in zstgan/ops/norm.py
constexpr char kMisfit[] = "a layer does not take what the one before it gives";

}  // namespace

// One run. `view` is the result so far, whose last steps are left for the next convolution to apply.
struct Network::Pass {
  const cpu::FeatureMap& input;
  std::span<float> code;
  Workspace& workspace;
  int threads;
  cpu::MapView view{input};
  const float* skip = nullptr;

  void operator()(const Stage& stage) {
    if (stage.convolution) {
      const cpu::FeatureMap output = place(stage.convolution->output_for(view));
      workspace.statistics.resize(stage.normalised ? output.pitch : 0);
      stage.convolution->run(view, output, workspace.statistics, workspace.scratch, threads);
      view = {output};
    } else {
      settle();
    }
    view.activation = activation_of(stage);
  }

  void operator()(const Block& block) {
    const cpu::FeatureMap trunk = settle();
    skip = trunk.values;
    (*this)(block.first);
    (*this)(block.second);
    cpu::activate_and_add(view.stored, *view.activation, trunk, threads);
    view.activation.reset();
    skip = nullptr;
  }

  void operator()(Upsample) {
    settle();
    view.enlarged = true;
  }

  // Applies whatever was left for later.
  cpu::FeatureMap settle() {
    if (!view.is_plain()) {
      const cpu::FeatureMap output = place({nullptr, view.height(), view.width(), view.stored.pitch});
      cpu::write_out(view, output, threads);
      view = {output};
    }
    return view.stored;
  }

  // Gives a map the first buffer whose content is no longer needed.
  cpu::FeatureMap place(cpu::FeatureMap map) {
    require(map.height > 0 && map.width > 0, "the picture is too small for the networks");
    const auto is_free = [&](const cpu::Buffer& buffer) {
      const float* held = buffer.data();
      return !held || (held != input.values && held != skip && held != view.stored.values);
    };
    map.values = std::ranges::find_if(workspace.maps, is_free)->reserve(map.floats());
    return map;
  }

  // Folds the norm and the style into one scale and shift.
  cpu::Activation activation_of(const Stage& stage) {
    const std::span<const float> both = stage.modulation.run(code, workspace.modulation, workspace.scratch);
    const std::span<const float> shifts = both.last(stage.scaled ? both.size() / 2 : both.size());
    const int64_t pitch = view.stored.pitch;
    float *centre = workspace.activation.reserve(3 * pitch), *gain = centre + pitch, *shift = gain + pitch;
    std::fill_n(centre, 3 * pitch, 0.f);
    for (std::size_t c = 0; c < shifts.size(); ++c) {
      gain[c] = stage.scaled ? both[c] : 1;
      shift[c] = shifts[c];
      if (!stage.normalised) continue;
      // The mean is subtracted first, and what a float cannot hold of it goes into the shift.
      const auto [mean, variance] = workspace.statistics[c];
      centre[c] = static_cast<float>(mean);
      gain[c] = static_cast<float>(gain[c] / std::sqrt(variance + kEpsilon));
      shift[c] -= static_cast<float>(mean - centre[c]) * gain[c];
    }
    return {centre, gain, shift, stage.slope};
  }
};

Network::Network(const std::vector<Layer>& layers, const Weights& weights, int channels, int64_t pitch,
                 int code_size)
    : code_size_(code_size), channels_(channels), pitch_(pitch) {
  for (std::size_t index = 0; index < layers.size(); ++index) {
    require(pitch_ == cpu::padded(channels_) || std::holds_alternative<Conv>(layers[index]), kMisfit);
    std::visit([&](const auto& layer) { add(layer, weights / "layers" / std::to_string(index)); },
               layers[index]);
  }
  require(pitch_ == cpu::padded(channels_), kMisfit);
}

cpu::FeatureMap Network::run(const cpu::FeatureMap& input, std::span<float> code, Workspace& workspace,
                             int threads) const {
  require(std::ssize(code) == code_size_, "the style has the wrong size");
  Pass pass{input, code, workspace, threads};
  for (const auto& step : steps_) std::visit(pass, step);
  return pass.settle();
}

Network::Stage Network::convolving(const Conv& layer, const Weights& weights, const std::string& suffix) {
  require(layer.inputs == channels_ && (code_size_ > 0 || !layer.styled), kMisfit);
  const Weights own = weights / ("conv" + suffix);
  cpu::Convolution convolution =
      own.convolution({layer.inputs, pitch_, layer.outputs, layer.kernel, layer.stride, layer.transposed});
  channels_ = layer.outputs;
  pitch_ = cpu::padded(channels_);
  const bool scaled = layer.normalised || layer.styled;
  return {std::move(convolution), layer.normalised, scaled,
          scaled ? Linear(weights / ("modulation" + suffix), layer.styled ? code_size_ : 0, 2 * channels_)
                 : Linear(own, 0, channels_),
          layer.slope};
}

void Network::add(const Conv& layer, const Weights& weights) {
  steps_.emplace_back(convolving(layer, weights, ""));
}

void Network::add(const Residual& layer, const Weights& weights) {
  const auto half = [&](float slope, const std::string& suffix) {
    return convolving({layer.channels, layer.channels, 3, 1, false, true, layer.styled, slope}, weights,
                      suffix);
  };
  steps_.emplace_back(Block{half(layer.slope, "1"), half(1, "2")});
}

void Network::add(const Upsample& layer, const Weights&) { steps_.emplace_back(layer); }

void Network::add(const AddStyle& layer, const Weights& weights) {
  require(layer.channels == channels_ && code_size_ > 0, kMisfit);
  steps_.emplace_back(Stage{{}, false, false, Linear(weights / "project", code_size_, channels_), 1});
}

}  // namespace zstgan::engine
