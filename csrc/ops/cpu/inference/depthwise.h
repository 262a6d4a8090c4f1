// A depthwise convolution, and the 1x1 convolution that may widen its input, as in MobileNetV2's blocks.
//
// Results do not depend on the thread count.
#pragma once

#include "ops/cpu/inference/convolution.h"

namespace zstgan::cpu {

class Depthwise {
 public:
  // `weights` are in torch's order, and are not kept. The shape has as many outputs as inputs.
  Depthwise(const ConvolutionShape& shape, std::span<const float> weights, Epilogue epilogue);

  // Puts a 1x1 convolution before it.
  void set_expansion(const ConvolutionShape& shape, std::span<const float> weights, Epilogue epilogue);

  // The shape of the output, with no values yet.
  FeatureMap output_for(const MapView& input) const;

  void run(const FeatureMap& input, const FeatureMap& output, ConvolutionScratch& scratch, int threads) const;

 private:
  void read_row(Rows pixels, std::int64_t first_channel, const Region& row) const;

  ConvolutionShape shape_;
  std::vector<float> weights_;  // [kernel, kernel, pitch]
  Epilogue epilogue_;
  std::optional<Phase> expansion_;
  Epilogue expansion_epilogue_;
};

}  // namespace zstgan::cpu
