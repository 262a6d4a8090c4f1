#include "segment/crops.h"

#include <numbers>

namespace zstgan::subjects {
namespace {

constexpr int kSmallestSide = 16;
// A region's area in circles as thick as it is. A bird on the wing has up to seven, but lies in one row.
// A bed has several rows, and is worth cutting up sooner if one crop would reduce it a lot.
constexpr double kMostCircles = 8, kMostCirclesInBed = 4.5, kBedRows = 1.45, kMostReduction = 3;
// A region that is this many short sides long would leave most of one crop empty.
constexpr double kMostOverhang = 2;
constexpr double kTileThicknesses = 2, kMostTilesAlong = 3, kOverlap = 0.3;

int start_of(double middle, int side, int extent) {
  if (side > extent) return (extent - side) / 2;
  return std::clamp(static_cast<int>(std::lround(middle - side / 2.0)), 0, extent - side);
}

// Where tiles start along one axis, to cover [first, last) evenly.
std::vector<int> tile_starts(int first, int last, int side, int extent) {
  const int travel = std::max(last - first - side, 0);
  const int steps = static_cast<int>(std::ceil(travel / ((1 - kOverlap) * side)));
  std::vector<int> starts;
  for (int step = 0; step <= steps; ++step) {
    const double along = steps == 0 ? 0 : 1.0 * step / steps - 0.5;
    starts.push_back(start_of((first + last) / 2.0 + along * travel, side, extent));
  }
  return starts;
}

}  // namespace

Square crop_around(Box box, ImageSize photo, double margin) {
  const auto [shorter, longer] = std::minmax(photo.width, photo.height);
  const int wanted = std::max(static_cast<int>(std::lround(box.length() * margin)), kSmallestSide);
  const int side = std::min(wanted, box.length() <= shorter ? shorter : longer);
  return {start_of((box.left + box.right) / 2.0, side, photo.width),
          start_of((box.top + box.bottom) / 2.0, side, photo.height), side};
}

std::vector<Square> crops_over(const Region& region, const Grid& grid, ImageSize photo, double margin,
                               int size) {
  const Box box = grid.to_photo(region.box) & Box::of(photo);
  const int shorter = std::min(photo.width, photo.height);
  const double thick = thickness(region), circles = region.area / (std::numbers::pi / 4 * thick * thick);
  const double wanted = std::max({kTileThicknesses * thick * grid.step_x, 1.0 * size,
                                  box.length() / (1 + (kMostTilesAlong - 1) * (1 - kOverlap))});
  const int side = std::min(static_cast<int>(std::ceil(wanted)), shorter);
  const bool is_large_bed =
      circles > kBedRows * region.box.length() / thick && box.length() > kMostReduction * size;
  const bool sprawls =
      circles > (is_large_bed ? kMostCirclesInBed : kMostCircles) && box.length() > margin * side;
  if (!sprawls && box.length() <= kMostOverhang * shorter) return {crop_around(box, photo, margin)};

  const Box covered = box.grown(static_cast<int>((margin - 1) / 2 * side)) & Box::of(photo);
  std::vector<Square> tiles;
  for (const int y : tile_starts(covered.top, covered.bottom, side, photo.height)) {
    for (const int x : tile_starts(covered.left, covered.right, side, photo.width)) {
      const Box tile = grid.from_photo(Box::of(Square{x, y, side}));
      if (std::ranges::any_of(region.runs, [&](Run run) { return !(run.box() & tile).empty(); })) {
        tiles.push_back({x, y, side});
      }
    }
  }
  return tiles;
}

}  // namespace zstgan::subjects
