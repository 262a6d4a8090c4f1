// A convolution for inference, that can measure its output for the norm that follows.
//
// Results do not depend on the thread count. Nothing is allocated once the scratch has seen the size.
#pragma once

#include "ops/cpu/inference/feature_map.h"
#include "ops/cpu/inference/filters.h"

namespace zstgan::cpu {

struct ChannelStatistics {
  double mean;
  double variance;
};

struct ConvolutionScratch {
  Buffer workers;
  Buffer moments;
};

// The work on a convolution's output while that is in the cache. With no bias, there is none.
struct Epilogue {
  std::vector<float> bias;  // padded
  Nonlinearity nonlinearity{};

  void apply(const Region& region, std::int64_t first_channel) const;
};

class Convolution {
 public:
  // `weights` are in torch's order, and are not kept.
  Convolution(const ConvolutionShape& shape, std::span<const float> weights, Epilogue epilogue = {});

  // The shape of the output, with no values yet.
  FeatureMap output_for(const MapView& input) const;

  // `statistics` is empty, or has a place for each channel of the output's pitch.
  void run(const MapView& input, const FeatureMap& output, std::span<ChannelStatistics> statistics,
           ConvolutionScratch& scratch, int threads) const;

 private:
  struct Block;
  struct Blocking;

  bool is_winograd() const { return phases_.empty(); }
  bool reads_in_place(const MapView& input) const {
    return shape_.kernel == 1 && shape_.stride == 1 && input.is_plain();
  }
  Blocking blocking_for(const FeatureMap& output) const;
  FeatureMap patch_for(std::int64_t height, std::int64_t width) const;
  std::int64_t scratch_floats(const Blocking& blocking) const;
  void run_winograd(const MapView& input, const Block& block, float* scratch) const;
  void run_direct(const MapView& input, const Block& block, float* scratch) const;

  ConvolutionShape shape_;
  // A position is `step_` inputs from the next, and makes `spread_` outputs along each axis.
  int step_;
  int spread_;
  std::vector<Phase> phases_;
  std::vector<Matrix> points_;
  Epilogue epilogue_;
};

}  // namespace zstgan::cpu
