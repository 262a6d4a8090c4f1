// One image's features, and the work on them that can wait until a convolution reads them.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/cpu/simd/inference.h"

namespace zstgan::cpu {

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t size) { return (count + size - 1) / size; }

// The floats that a pixel of this many channels takes.
constexpr std::int64_t padded(std::int64_t channels) {
  return divide_up(channels, kChannelBlock) * kChannelBlock;
}

// Borrowed and dense: [height, width, pitch]. Channels past the real ones hold zeros.
struct FeatureMap {
  float* values;
  std::int64_t height;
  std::int64_t width;
  std::int64_t pitch;

  std::int64_t floats() const { return height * width * pitch; }
  float* at(std::int64_t y, std::int64_t x) const { return values + (y * width + x) * pitch; }
};

// A map as its reader sees it: as stored, through an activation, or enlarged by two. Never the last two at
// once, and either needs a padded pitch.
struct MapView {
  FeatureMap stored;
  std::optional<Activation> activation = {};
  bool enlarged = false;

  bool is_plain() const { return !activation && !enlarged; }
  std::int64_t height() const { return stored.height << enlarged; }
  std::int64_t width() const { return stored.width << enlarged; }

  // Fills `patch` with the pixels from (top, left) on, and with zeros where it overhangs the map.
  void read(std::int64_t top, std::int64_t left, const FeatureMap& patch) const;
};

// Writes the whole view to `output`.
void write_out(const MapView& view, const FeatureMap& output, int threads);

// map = activation(map) + skip
void activate_and_add(const FeatureMap& map, const Activation& activation, const FeatureMap& skip,
                      int threads);

}  // namespace zstgan::cpu
