// Runs the segmenter on a photo, or on crops of it. zstgan/nets/segmenter.py says how its output is packed.
#pragma once

#include <functional>
#include <span>

#include "segment/subject.h"

namespace zstgan::subjects {

constexpr int kSegmenterStride = 32;
// The longest side that the segmenter is shown, in sides of a crop.
constexpr int kLongestScan = 4;

struct Segmenter {
  // The network, on [count, height, width, 3] pixels.
  std::function<std::vector<float>(std::span<const std::uint8_t> pixels, int count, ImageSize size)> run;
  // These three are the architecture's.
  int size;
  int parts;
  double margin;
};

// What the segmenter says of a resized piece of the photo.
struct Scan {
  Grid grid;
  std::vector<std::uint8_t> image;
  Plane<float> mask;
  // [5, H / 8, W / 8]: the distances to the sides of each cell's box, and its score. Older models have none.
  std::vector<float> boxes;
};

// The size at which `area` is scanned. A `zoom` of 2 shows subjects of half the size.
ImageSize scan_size(Box area, const Segmenter& segmenter, double zoom = 1);

// Only the grid and the image.
Scan resized(cpu::Rgb photo, Box area, ImageSize size, int threads);

Scan scan(cpu::Rgb photo, Box area, ImageSize size, const Segmenter& segmenter, int threads);

// A subject for each crop. It has no box yet, and its mask is all the foreground there.
std::vector<Subject> segment_crops(cpu::Rgb photo, std::span<const Square> crops, const Segmenter& segmenter,
                                   int threads);

}  // namespace zstgan::subjects
