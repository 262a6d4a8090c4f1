// Shows the segmenter a photo, or squares of it. zstgan/nets/segmenter.py says how its one output is packed.
#pragma once

#include <functional>
#include <span>

#include "segment/subject.h"

namespace zstgan::subjects {

constexpr int kSegmenterStride = 32;
// The longest side that the segmenter is shown, in sides of a square.
constexpr int kLongestScan = 4;

struct Segmenter {
  // The network, on [count, height, width, 3] pixels.
  std::function<std::vector<float>(std::span<const std::uint8_t> pixels, int count, ImageSize size)> run;
  // These three are the architecture's.
  int size;
  int parts;
  double margin;
};

// The mask of the whole photo, at a scale where a small subject still shows.
Plane<float> scan(cpu::Rgb photo, const Segmenter& segmenter, int threads);

// A subject for each square, in one batch. It has no box yet, and its mask is all that the segmenter sees
// there.
std::vector<Subject> look_at(cpu::Rgb photo, std::span<const Square> squares, const Segmenter& segmenter,
                             int threads);

}  // namespace zstgan::subjects
