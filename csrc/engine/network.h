// A list of layers, run on one image's features. zstgan/nets/layers.py is its twin in torch.
#pragma once

#include <array>

#include "engine/plan.h"
#include "engine/weights.h"

namespace zstgan::engine {

// All that a run writes. It grows to the largest image that it has seen.
struct Workspace {
  // A network's input, a block's input, and a convolution's input and output.
  std::array<cpu::Buffer, 4> maps;
  cpu::Buffer modulation;
  cpu::Buffer activation;
  cpu::Buffer part_vectors;
  std::vector<cpu::ChannelStatistics> statistics;
  cpu::ConvolutionScratch scratch;
};

// What the layers of a sketched plan read besides the layer before them.
struct SubjectInputs {
  cpu::FeatureMap sketch{};
  cpu::FeatureMap shares{};        // of the parts, times the coverage; a pixel has a float for each part
  std::span<const float> style{};  // before the mapping
};

class Network {
 public:
  // The input has `pitch` floats a pixel: cpu::padded(channels), or any number if a convolution reads it.
  Network(const std::vector<Layer>& layers, const Weights& weights, int channels, std::int64_t pitch,
          int code_size);

  int output_channels() const { return channels_; }

  // `code` is the style after the mapping. The input is left as it is, also if it lies in `workspace`, and
  // the result lies there until another run that does not take it as its input.
  cpu::FeatureMap run(const cpu::FeatureMap& input, std::span<float> code, Workspace& workspace, int threads,
                      const SubjectInputs& subject = {}) const;

 private:
  // A convolution, then a norm, a scale, a shift and an activation. It may lack any but the shift.
  struct Stage {
    std::optional<cpu::Convolution> convolution;
    bool normalised;
    bool scaled;
    Linear modulation;  // the scales, if any, then the shifts
    float slope;
  };
  struct Block {
    Stage first;
    Stage second;
  };
  struct Parts {
    AddParts shape;
    std::vector<float> weight;  // [channels, part size]
    std::vector<float> bias;    // [parts, channels]
  };
  struct Branch {
    Stage stage;
  };
  struct Pass;

  Stage convolving(const Conv& layer, const Weights& weights, const std::string& suffix);
  void add(const Conv& layer, const Weights& weights);
  void add(const Residual& layer, const Weights& weights);
  void add(const Upsample& layer, const Weights& weights);
  void add(const AddStyle& layer, const Weights& weights);
  void add(const AddParts& layer, const Weights& weights);
  void add(const AddSketch& layer, const Weights& weights);

  std::vector<std::variant<Stage, Block, Upsample, Parts, Branch>> steps_;
  int code_size_;
  // Of the last layer's output.
  int channels_;
  std::int64_t pitch_;
};

}  // namespace zstgan::engine
