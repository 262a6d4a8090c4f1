#include "segment/regions.h"

#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>

namespace zstgan::subjects {
namespace {

// In lengths of the whole: the widest gap, and the most that the two may measure together. Two flowers of one
// size measure more, and so stay apart.
constexpr double kWidestGap = 0.08, kLongestJoined = 1.6;

void sort_by_area(std::vector<Region>& regions) {
  std::ranges::stable_sort(regions, std::greater(), &Region::area);
}

}  // namespace

Region Region::filling(Box box) {
  Region region;
  for (int y = box.top; y < box.bottom; ++y) region.add(Run{y, box.left, box.right});
  return region;
}

void Region::add(Run run) {
  runs.push_back(run);
  box = box | run.box();
  area += run.right - run.left;
}

void Region::add(const Region& other) {
  for (const Run& run : other.runs) add(run);
}

// Union-find, in which a region's root is its first run.
std::vector<Region> connect(std::span<const Run> runs) {
  std::vector<std::size_t> parents(runs.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](std::size_t run) {
    while (parents[run] != run) run = parents[run] = parents[parents[run]];
    return run;
  };
  for (std::size_t index = 0, above = 0; index < runs.size(); ++index) {
    const Run& run = runs[index];
    while (std::pair(runs[above].y, runs[above].right) < std::pair(run.y - 1, run.left)) ++above;
    for (std::size_t other = above; runs[other].y < run.y && runs[other].left <= run.right; ++other) {
      const std::size_t a = root_of(index), b = root_of(other);
      parents[std::max(a, b)] = std::min(a, b);
    }
  }

  std::vector<Region> regions;
  std::vector<std::size_t> places(runs.size());
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const std::size_t root = root_of(index);
    if (root == index) {
      places[root] = regions.size();
      regions.emplace_back();
    }
    regions[places[root]].add(runs[index]);
  }
  sort_by_area(regions);
  return regions;
}

bool is_piece_of(Box piece, Box whole) {
  const int gap = static_cast<int>(kWidestGap * whole.length()) + 1;
  return !(piece & whole.grown(gap)).empty() && (piece | whole).length() <= kLongestJoined * whole.length();
}

std::vector<Region> join_pieces(std::vector<Region> regions) {
  std::vector<Region> wholes;
  std::vector<Box> cores;  // before any piece joined, or a whole would grow along a row of flowers
  for (Region& region : regions) {
    const auto core = std::ranges::find_if(cores, [&](Box box) { return is_piece_of(region.box, box); });
    if (core != cores.end()) {
      wholes[core - cores.begin()].add(region);
    } else {
      check_count(cores.size() + 1);
      cores.push_back(region.box);
      wholes.push_back(std::move(region));
    }
  }
  sort_by_area(wholes);
  return wholes;
}

void check_count(std::size_t subjects) {
  if (subjects <= kMostSubjects) return;
  throw std::invalid_argument("There are more than " + std::to_string(kMostSubjects) +
                              " subjects. Redraw a part of the image at a time, or give a simpler mask.");
}

// A chamfer transform (Borgefors, 1986): one sweep down and to the right, and one back.
void measure_distances(Plane<float>& plane) {
  constexpr float kDiagonal = 1.4f;
  const auto [width, height] = plane.size;
  for (int sweep = 0; sweep < 2; ++sweep) {
    for (int y = 0; y < height; ++y) {
      float* row = &plane.at(0, y);
      if (y > 0) {
        const float* above = row - width;
        for (int x = 0; x < width; ++x) row[x] = std::min(row[x], above[x] + 1);
        for (int x = 1; x < width; ++x) row[x] = std::min(row[x], above[x - 1] + kDiagonal);
        for (int x = 1; x < width; ++x) row[x - 1] = std::min(row[x - 1], above[x] + kDiagonal);
      }
      for (int x = 1; x < width; ++x) row[x] = std::min(row[x], row[x - 1] + 1);
    }
    std::ranges::reverse(plane.values);
  }
}

double thickness(const Region& region) {
  constexpr int kMostSide = 128;
  const int step = region.box.length() / kMostSide + 1;
  const Grid grid{1.0 * region.box.left - step, 1.0 * region.box.top - step, 1.0 * step, 1.0 * step};
  Plane<float> depths(grid.from_photo(region.box).grown(1).size());
  for (const Run& run : region.runs) depths.fill(grid.from_photo(run.box()), INFINITY);
  measure_distances(depths);
  return 2.0 * step * std::ranges::max(depths.values);
}

}  // namespace zstgan::subjects
