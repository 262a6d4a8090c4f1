// What the subject family's networks see of a source. zstgan/nets/sketch.py is its twin in torch.
#pragma once

#include <span>
#include <vector>

#include "ops/cpu/buffer.h"
#include "ops/cpu/image/framing.h"
#include "ops/cpu/inference/feature_map.h"

namespace zstgan::cpu {

constexpr int kSketchChannels = 6;
constexpr int kSketchStride = 16;  // of the broadest blur
constexpr int kPartStride = 8;

// Where new colours go: a pixel past the mask. All three are [H, W], with sides of 2 or more.
void coverage(const float* mask, ImageSize size, float* cover, float* scratch);

// Moves a drawing's shares so far towards rings of parts, in the ellipse of their moments.
void move_to_rings(const FeatureMap& shares, std::span<const std::vector<int>> rings, float share);

// It allocates nothing for a size that it has seen.
class Sketcher {
 public:
  // These lie in the sketcher until it draws again.
  struct Drawing {
    const float* cover;
    const float* nearness;  // of the coverage
    FeatureMap sketch;
    FeatureMap shares;  // [H / 8, W / 8, parts]: the parts, times the coverage
  };

  // Sides are multiples of kSketchStride. `mask` is [H, W] and `parts` [parts, H / 8, W / 8].
  Drawing draw(Rgb image, const float* mask, std::span<const float> parts, float keep);

 private:
  Buffer planes_;
  Buffer sketch_;
  Buffer shares_;
};

}  // namespace zstgan::cpu
