// Shows the finder a photo, or squares of it. zstgan/nets/finder.py says how its one output is packed.
#pragma once

#include <functional>
#include <span>

#include "subjects/subject.h"

namespace zstgan::subjects {

constexpr int kFinderStride = 32;
// The longest side that the finder is shown, in sides of a square.
constexpr int kLongestScan = 4;

struct Finder {
  // The network, on [count, height, width, 3] pixels.
  std::function<std::vector<float>(std::span<const std::uint8_t> pixels, int count, PictureSize size)> run;
  // These three are the architecture's.
  int size;
  int parts;
  double margin;
};

// The mask of the whole photo, at a scale where a small subject still shows.
Plane<float> scan(cpu::Rgb photo, const Finder& finder, int threads);

// A subject for each square, in one batch. It has no box yet, and its mask is all that the finder sees there.
std::vector<Subject> look_at(cpu::Rgb photo, std::span<const Square> squares, const Finder& finder,
                             int threads);

}  // namespace zstgan::subjects
