#include "track/appearance.h"

#include "track/motion.h"

namespace zstgan::subjects {
namespace {

// In levels: how much a subject that has only moved differs at most, as a whole and in any cell of its crop.
constexpr float kStillOverall = 4, kStillInCell = 14;
constexpr int kCellsAcross = 16;
// The background moves in its own way, but a great change there may be more of the subject.
constexpr float kBackgroundWeight = 0.4f;
constexpr int kLeastSide = 48;  // An appearance of this side is not halved.
constexpr float kLargestWarp = 0.2f;

bool are_alike(const Colours& before, const Colours& now, Box box) {
  const int side = std::max(now.size.width / kCellsAcross, 2);
  box = box.grown(side / 2) & Box::of(now.size);
  float total = 0;
  for (int top = box.top; top < box.bottom; top += side) {
    for (int left = box.left; left < box.right; left += side) {
      const Box cell = Box{left, top, left + side, top + side} & box;
      float sum = 0;
      for (int y = cell.top; y < cell.bottom; ++y) {
        for (int x = left; x < cell.right; ++x)
          sum += std::max(before.at(x, y)[3], kBackgroundWeight) * difference(before.at(x, y), now.at(x, y));
      }
      if (sum > kStillInCell * side * side) return false;
      total += sum;
    }
  }
  return total <= kStillOverall * box.size().area();
}

}  // namespace

Colours appearance_of(const Subject& subject, cpu::Rgb frame, int threads) {
  Colours weighted = colours_of(subject);
  while (weighted.size.width > std::max(subject.crop.side, kLeastSide)) weighted = halved(weighted);
  if (weighted.size == subject.mask.size) return weighted;
  Colours appearance = colours_of(frame, subject.crop, weighted.size.width, threads);
  for (std::size_t at = 0; at < weighted.values.size(); ++at)
    appearance.values[at][3] = weighted.values[at][3];
  return appearance;
}

bool follow(Subject& subject, const Colours& before, const Colours& now) {
  const Grid grid = Grid::over(Box::of(subject.crop), now.size);
  if (subject.warp.reach() == 0 && are_alike(before, now, grid.from_photo(subject.box))) return true;
  subject.warp = find_warp(before, now, subject.warp);
  if (!(subject.warp.reach() <= kLargestWarp)) return false;
  const Colours expected = warped(before, subject.warp, true);
  Box box;
  for (int y = 0; y < now.size.height; ++y) {
    for (int x = 0; x < now.size.width; ++x) {
      if (expected.at(x, y)[3] > kInside) box = box | Box{x, y, x + 1, y + 1};
    }
  }
  subject.box = grid.to_photo(box) & subject.limit;
  return !box.empty() && are_alike(expected, now, box);
}

}  // namespace zstgan::subjects
