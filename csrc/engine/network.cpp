#include "engine/network.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "ops/cpu/inference/dense.h"
#include "ops/cpu/inference/sketch.h"
#include "ops/cpu/parallel.h"
#include "ops/cpu/simd/table.h"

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
  const SubjectInputs& subject;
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
    join(trunk);
  }

  void operator()(Upsample) {
    settle();
    view.enlarged = true;
  }

  void operator()(const Branch& branch) {
    const cpu::FeatureMap trunk = settle();
    skip = trunk.values;
    view = {subject.sketch};
    (*this)(branch.stage);
    require(view.height() == trunk.height && view.width() == trunk.width, kMisfit);
    join(trunk);
  }

  void operator()(const Parts& parts) {
    const cpu::FeatureMap trunk = settle(), output = place(trunk), &shares = subject.shares;
    require(shares.height == trunk.height && shares.width == trunk.width && shares.pitch == parts.shape.parts,
            "the parts do not have the shape that the generator takes");
    const float* vectors = packed_vectors(parts);
    const cpu::InferenceKernels& kernels = cpu::inference_kernels();
    cpu::parallel_for(output.height, cpu::useful_threads(threads, output.floats()), [&](int64_t y) {
      float* row = output.at(y, 0);
      kernels.multiply(cpu::product_of(output.width, shares.pitch, output.pitch, shares.at(y, 0),
                                       shares.pitch, vectors, row, output.pitch));
      std::transform(row, output.at(y + 1, 0), trunk.at(y, 0), row, std::plus());
    });
    view = {output};
  }

  // Each part's vector, from its row of the style's table.
  const float* packed_vectors(const Parts& parts) {
    const int64_t channels = parts.shape.channels, count = parts.shape.parts, size = parts.shape.part_size;
    require(count * size <= std::ssize(subject.style), "the style has no room for its table of parts");
    const float* table = subject.style.last(count * size).data();
    float* packed = workspace.part_vectors.reserve(2 * count * cpu::padded(channels));
    float* vectors = packed + count * cpu::padded(channels);
    for (int64_t part = 0; part < count; ++part, table += size) {
      for (int64_t c = 0; c < channels; ++c) {
        const int64_t at = part * channels + c;
        vectors[at] = std::inner_product(table, table + size, &parts.weight[c * size], parts.bias[at]);
      }
    }
    cpu::pack_matrix(count, channels, vectors, channels, 1, packed);
    return packed;
  }

  // Ends a branch that left `trunk`.
  void join(const cpu::FeatureMap& trunk) {
    cpu::activate_and_add(view.stored, *view.activation, trunk, threads);
    view.activation.reset();
    skip = nullptr;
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
    require(map.height > 0 && map.width > 0, "the image is too small for the networks");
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
                             int threads, const SubjectInputs& subject) const {
  require(std::ssize(code) == code_size_, "the style has the wrong size");
  Pass pass{input, code, workspace, threads, subject};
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

void Network::add(const AddParts& layer, const Weights& weights) {
  require(layer.channels == channels_ && layer.parts > 0 && layer.part_size > 0, kMisfit);
  const auto weight = weights.get("weight", int64_t{channels_} * layer.part_size);
  const auto bias = weights.get("bias", int64_t{channels_} * layer.parts);
  steps_.emplace_back(Parts{layer, {weight.begin(), weight.end()}, {bias.begin(), bias.end()}});
}

void Network::add(const AddSketch& layer, const Weights& weights) {
  require(layer.branch.outputs == channels_, kMisfit);
  pitch_ = channels_ = cpu::kSketchChannels;
  steps_.emplace_back(Branch{convolving(layer.branch, weights / "branch", "")});
}

}  // namespace zstgan::engine
