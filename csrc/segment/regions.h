// The connected regions of a mask, as runs of pixels, so that their cost follows their outlines.
#pragma once

#include <span>

#include "segment/geometry.h"

namespace zstgan::subjects {

struct Run {
  int y, left, right;

  Box box() const { return {left, y, right, y + 1}; }
};

struct Region {
  std::vector<Run> runs;
  Box box;
  std::int64_t area = 0;

  static Region filling(Box box);
  void add(Run run);
  void add(const Region& other);
};

// Runs that touch, if only at a corner, are one region. They come in reading order, and the largest is first.
std::vector<Region> connect(std::span<const Run> runs);

// The regions of the pixels above `level`. Rows are `pitch` values apart.
template <class T>
std::vector<Region> regions_above(T level, const T* values, ImageSize size, std::int64_t pitch) {
  std::vector<Run> runs;
  const auto is_inside = [=](T value) { return value > level; };
  for (int y = 0; y < size.height; ++y) {
    const T *row = values + y * pitch, *end = row + size.width;
    for (const T* left = std::find_if(row, end, is_inside); left != end;) {
      const T* right = std::find_if_not(left, end, is_inside);
      runs.push_back({y, static_cast<int>(left - row), static_cast<int>(right - row)});
      left = std::find_if(right, end, is_inside);
    }
  }
  return connect(runs);
}

// Whether a smaller region is likely a piece of a larger one, such as a tail that a twig cuts off.
bool is_piece_of(Box piece, Box whole);

// Joins each piece to its whole. Both lists have the largest first.
std::vector<Region> join_pieces(std::vector<Region> regions);

constexpr std::size_t kMostSubjects = 1000;

// Throws if one image has more subjects than that.
void check_count(std::size_t subjects);

// Turns zeros and infinities into the distance from the nearest zero, to within a few per cent.
void measure_distances(Plane<float>& plane);

// The diameter of the largest circle inside the region.
double thickness(const Region& region);

}  // namespace zstgan::subjects
