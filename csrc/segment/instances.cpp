// Each foreground cell votes for a box. The boxes that enough cells agree on are the instances, those cells
// are their seeds, and a geodesic distance transform shares out the rest along the image's own edges.
#include "segment/instances.h"

#include <functional>

#include "ops/cpu/image/colour.h"
#include "ops/cpu/inference/sketch.h"

namespace zstgan::subjects {
namespace {

constexpr int kCell = cpu::kPartStride;
constexpr float kLeastScore = 0.2f;
// Overlaps of boxes: of a vote with the instance that it joins, and with one that it is a seed of.
constexpr float kSameInstance = 0.33f, kSureOverlap = 0.5f;
// The share of its box that an instance's votes fill at least. Between two instances, cells vote for a blend.
constexpr float kLeastSupport = 0.16f;
// The cost of a step, beside 1 for its length: for each squared level of colour that it crosses, and on
// background.
constexpr float kEdgeCost = 0.04f, kBackgroundCost = 4;
constexpr int kSweeps = 4;
constexpr double kSpeck = 20;  // pixels of the scan

struct Vote {
  cpu::Colour sides;  // the left and top negated, then the right and bottom: an intersection is a minimum
  float score;
  int x, y;  // of the cell's centre
};

float area_of(cpu::Colour sides) {
  return std::max(sides[0] + sides[2], 0.f) * std::max(sides[1] + sides[3], 0.f);
}

float overlap(cpu::Colour a, cpu::Colour b) {
  const float shared = area_of(cpu::least(a, b));
  return shared / (area_of(a) + area_of(b) - shared + 1e-6f);
}

// The best first.
std::vector<Vote> votes_of(const Scan& scan) {
  const int columns = scan.mask.size.width / kCell, cells = static_cast<int>(scan.boxes.size() / 5);
  std::vector<Vote> votes;
  for (int cell = 0; cell < cells; ++cell) {
    const auto plane = [&](int index) { return scan.boxes[index * cells + cell]; };
    const int x = cell % columns * kCell + kCell / 2, y = cell / columns * kCell + kCell / 2;
    if (!(scan.mask.at(x, y) > kInside && plane(4) > kLeastScore)) continue;
    votes.push_back({cpu::Colour{plane(0) - x, plane(1) - y, plane(2) + x, plane(3) + y}, plane(4), x, y});
  }
  std::ranges::stable_sort(votes, std::greater(), &Vote::score);
  return votes;
}

// The index of the box that fits a vote best, and how well.
std::pair<std::size_t, float> best_fit(const Vote& vote, std::span<const cpu::Colour> boxes) {
  std::pair<std::size_t, float> best{0, 0.f};
  for (std::size_t n = 0; n < boxes.size(); ++n) {
    if (const float fit = overlap(vote.sides, boxes[n]); fit > best.second) best = {n, fit};
  }
  return best;
}

// Non-maximum suppression, and then a count of each box's votes.
std::vector<cpu::Colour> elect_boxes(std::span<const Vote> votes) {
  std::vector<cpu::Colour> boxes, elected;
  for (const Vote& vote : votes) {
    if (best_fit(vote, boxes).second < kSameInstance) boxes.push_back(vote.sides);
  }
  std::vector<float> support(boxes.size());
  for (const Vote& vote : votes) {
    const auto [index, fit] = best_fit(vote, boxes);
    support[index] += fit > kSureOverlap ? kCell * kCell : 0;
  }
  for (std::size_t n = 0; n < boxes.size(); ++n) {
    if (support[n] >= kLeastSupport * area_of(boxes[n])) elected.push_back(boxes[n]);
  }
  return elected;
}

// The sure votes, but not those beside another instance's, so that the boundary is free to find an edge.
Plane<std::uint16_t> seeds_of(std::span<const Vote> votes, std::span<const cpu::Colour> boxes,
                              ImageSize size) {
  Plane<std::uint16_t> sure(size), seeds(size);
  for (const Vote& vote : votes) {
    const auto [index, fit] = best_fit(vote, boxes);
    if (fit > kSureOverlap) sure.at(vote.x, vote.y) = static_cast<std::uint16_t>(index + 1);
  }
  std::vector<bool> has_seed(boxes.size() + 1);
  for (const Vote& vote : votes) {
    const std::uint16_t label = sure.at(vote.x, vote.y);
    const auto is_rival = [&](int across, int down) {
      const int x = vote.x + across * kCell, y = vote.y + down * kCell;
      return std::min(x, y) >= 0 && x < size.width && y < size.height && sure.at(x, y) != 0 &&
             sure.at(x, y) != label;
    };
    if (has_seed[label] && (is_rival(-1, 0) || is_rival(1, 0) || is_rival(0, -1) || is_rival(0, 1))) continue;
    seeds.at(vote.x, vote.y) = label;
    has_seed[label] = true;
  }
  return seeds;
}

// A mode filter. Where no edge guides it, a boundary has spikes and steps.
Plane<std::uint16_t> majorities(const Plane<std::uint16_t>& labels) {
  constexpr int kReach = 2;
  Plane<std::uint16_t> result = labels;
  const auto [width, height] = labels.size;
  for (int y = kReach; y + kReach < height; ++y) {
    for (int x = kReach; x + kReach < width; ++x) {
      const auto count = [&](std::uint16_t label) {
        std::ptrdiff_t sum = 0;
        for (int row = y - kReach; row <= y + kReach; ++row)
          sum += std::count(&labels.at(x - kReach, row), &labels.at(x + kReach, row) + 1, label);
        return sum;
      };
      for (const auto other : {labels.at(x - kReach, y), labels.at(x + kReach, y), labels.at(x, y - kReach),
                               labels.at(x, y + kReach)}) {
        if (other != result.at(x, y) && count(other) > count(result.at(x, y))) result.at(x, y) = other;
      }
    }
  }
  return result;
}

}  // namespace

Territories::Territories(const Scan& scan, Plane<std::uint16_t> seeds)
    : labels_(std::move(seeds)), grid_(scan.grid) {
  const auto [width, height] = labels_.size;
  const int area = width * height;
  std::vector<float> costs(area), ground(area), crossing(width);
  std::vector<int> labels(labels_.values.begin(), labels_.values.end());
  std::vector<std::int16_t> planes(3 * area);
  for (int at = 0; at < area; ++at) {
    costs[at] = labels[at] ? 0 : INFINITY;
    ground[at] = 1 + kBackgroundCost * (1 - scan.mask.values[at]);
    for (int c = 0; c < 3; ++c) planes[c * area + at] = scan.image[3 * at + c];
  }
  // Whole rows at a time, which vectorises. A step leads to the pixel `first + x` from the one `back` before.
  const auto price = [&](int first, int count, int back, float length) {
    const std::int16_t *red = &planes[first], *green = red + area, *blue = green + area;
    for (int x = 0; x < count; ++x) {
      const auto apart = [&](const std::int16_t* plane) {
        return std::max<std::int16_t>(plane[x] - plane[x - back], plane[x - back] - plane[x]);
      };
      const float edge = static_cast<std::int16_t>(apart(red) + apart(green) + apart(blue));
      crossing[x] = length * ground[first + x] + kEdgeCost / 9 * edge * edge;
    }
  };
  const auto step = [cost = costs.data(), label = labels.data()](int to, int back, float added) {
    const int is_better = -(cost[to - back] + added < cost[to]);
    label[to] ^= is_better & (label[to] ^ label[to - back]);
    cost[to] = std::min(cost[to], cost[to - back] + added);
  };
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    const int along = sweep % 2 ? -1 : 1;
    for (int y = 0; y < height; ++y) {
      const int row = (along > 0 ? y : height - 1 - y) * width;
      for (int side = -1; side <= 1 && y > 0; ++side) {
        const int first = row + (side > 0), count = width - std::abs(side), back = along * width + side;
        price(first, count, back, side ? 1.4f : 1);
#pragma omp simd
        for (int x = 0; x < count; ++x) step(first + x, back, crossing[x]);
      }
      const int first = row + (along > 0);
      price(first, width - 1, along, 1);
      for (int n = 0, x = along > 0 ? 0 : width - 2; n < width - 1; ++n, x += along) {
        if (costs[first + x - along] + crossing[x] < costs[first + x]) step(first + x, along, crossing[x]);
      }
    }
  }
  std::ranges::copy(labels, labels_.values.begin());
  labels_ = majorities(labels_);
}

Territories::Corners Territories::corners_at(double x, double y) const {
  if (!is_divided()) return {{1, 1, 1, 1}, {1, 0, 0, 0}};
  const auto [width, height] = labels_.size;
  x = std::clamp((x - grid_.left) / grid_.step_x - 0.5, 0.0, width - 1.001);
  y = std::clamp((y - grid_.top) / grid_.step_y - 0.5, 0.0, height - 1.001);
  const int left = static_cast<int>(x), top = static_cast<int>(y);
  const auto u = static_cast<float>(x - left), v = static_cast<float>(y - top);
  const std::uint16_t* first = &labels_.at(left, top);
  return {{first[0], first[1], first[width], first[width + 1]},
          {(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v}};
}

float Territories::Corners::share(int instance) const {
  float sum = 0;
  for (int n = 0; n < 4; ++n) sum += labels[n] == instance ? weights[n] : 0;
  return sum;
}

int Territories::owner(double x, double y) const {
  const Corners corners = corners_at(x, y);
  return std::ranges::max(corners.labels, {}, [&](int label) { return corners.share(label); });
}

std::vector<Region> Territories::divide(const Plane<float>& mask) const {
  std::vector<Region> regions(is_divided() ? std::ranges::max(labels_.values) + 1 : 2);
  for (int y = 0; y < mask.size.height; ++y) {
    const auto label_at = [&](int x) {
      return mask.at(x, y) <= kInside ? 0 : is_divided() ? labels_.at(x, y) : 1;
    };
    for (int left = 0, right = 0; left < mask.size.width; left = right) {
      while (right < mask.size.width && label_at(right) == label_at(left)) ++right;
      if (label_at(left) > 0) regions[label_at(left)].add(Run{y, left, right});
    }
  }
  return regions;
}

Instances find_instances(const Scan& scan, double least_share) {
  const ImageSize size = scan.mask.size;
  const std::vector<Vote> votes = votes_of(scan);
  const std::vector<cpu::Colour> boxes = elect_boxes(votes);
  Plane<std::uint16_t> seeds = seeds_of(votes, boxes, size);

  // Foreground that no vote lies on is an instance by itself, unless it is a piece of one, such as a tail.
  Plane<float> foreground(size);
  std::vector<Region> unclaimed;
  double speck = kSpeck;
  for (Region& region : regions_above(kInside, scan.mask.values.data(), size, size.width)) {
    if (region.area < speck) break;
    if (boxes.size() == 1) speck = std::max(speck, least_share * region.area);
    const auto has_seed = [&](Run run) {
      return *std::max_element(&seeds.at(run.left, run.y), &seeds.at(run.right - 1, run.y) + 1) > 0;
    };
    const auto holds_it = [&](cpu::Colour sides) {
      const cpu::Colour own{-1.f * region.box.left, -1.f * region.box.top, 1.f * region.box.right,
                            1.f * region.box.bottom};
      return area_of(cpu::least(own, sides)) > 0.5f * area_of(own);
    };
    for (const Run& run : region.runs) foreground.fill(run.box(), 1);
    if (std::ranges::none_of(region.runs, has_seed) && std::ranges::none_of(boxes, holds_it))
      unclaimed.push_back(std::move(region));
  }
  auto count = static_cast<std::uint16_t>(boxes.size());
  for (const Region& region : join_pieces(std::move(unclaimed))) {
    ++count;
    for (const Run& run : region.runs) seeds.fill(run.box(), count);
  }

  Instances found{{}, count > 1 ? Territories(scan, std::move(seeds)) : Territories(), scan.grid};
  std::vector<Region> regions = found.territories.divide(foreground);
  speck = std::max(kSpeck, kSpeckBesideLargest * std::ranges::max_element(regions, {}, &Region::area)->area);
  for (int number = 1; number < std::ssize(regions); ++number) {
    if (regions[number].area < speck) continue;
    found.all.push_back({number, std::move(regions[number]), number <= std::ssize(boxes)});
  }
  std::ranges::stable_sort(found.all, std::greater(), [](const Instance& one) { return one.region.area; });
  return found;
}

}  // namespace zstgan::subjects
