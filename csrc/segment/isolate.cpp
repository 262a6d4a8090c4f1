#include "segment/isolate.h"

#include "segment/colour_model.h"
#include "segment/colours.h"

namespace zstgan::subjects {
namespace {

// Areas, over the crop's.
constexpr double kSpeckInCrop = 3e-4, kSmallestSubject = 1e-3;
// A neighbour may brush the expected outline. This much of a region must lie in it, or the other way round.
constexpr double kLeastInOutline = 0.2;
// Distances from the subject, in sides of the crop, over which its mask's soft edge is faded out.
constexpr float kSoftEdge = 0.012f, kSoftEdgeEnd = 0.03f;
constexpr float kCutFade = 0.1f;
constexpr float kSeenOdds = 10, kDisputedOdds = 200, kSeenDepth = 0.05f;
constexpr float kTrace = 0.01f;

// Which sides of the crop a box touches, of those that `open` goes on past.
std::array<bool, 4> sides_touched(Box box, Box open, int size) {
  return {box.left <= 0 && open.left < 0, box.top <= 0 && open.top < 0,
          box.right >= size && open.right > size, box.bottom >= size && open.bottom > size};
}

Plane<std::uint8_t> footprint_of(const Outline& expected, const Subject& subject) {
  Plane<std::uint8_t> footprint(subject.mask.size);
  const Grid grid = subject.grid();
  for (const Run& run : expected.region.runs)
    footprint.fill(grid.from_photo(expected.grid.to_photo(run.box())), 1);
  return footprint;
}

// What the scan took for the subject is likelier to be, except near its coarse outline.
// Where the crop disagrees, the scan mostly wins: up close, a smooth petal can look like paper. But the
// confidence falls.
void lean_towards(const Plane<std::uint8_t>& footprint, Subject& subject) {
  Plane<float> depths(footprint.size);
  std::ranges::transform(footprint.values, depths.values.begin(),
                         [](int inside) { return inside ? INFINITY : 0; });
  measure_distances(depths);
  float agreed = 1e-3f, total = 1e-3f;
  for (std::size_t at = 0; at < depths.values.size(); ++at) {
    float& depth = depths.values[at];
    depth = cpu::ramp(depth, 2, kSeenDepth * subject.size());
    agreed += depth * subject.foreground.values[at];
    total += depth;
  }
  const float odds = std::lerp(kSeenOdds, kDisputedOdds, cpu::ramp(agreed / total, 0.9f, 0.6f));
  subject.confidence *= cpu::ramp(agreed / total, 0.1f, 0.9f);
  for (std::size_t at = 0; at < depths.values.size(); ++at) {
    if (depths.values[at] == 0) continue;
    const float factor = 1 + odds * depths.values[at] * depths.values[at];
    for (Plane<float>* plane : {&subject.mask, &subject.foreground})
      plane->values[at] = with_odds(plane->values[at], factor);
  }
}

Region own_region(const Subject& subject, const Plane<std::uint8_t>& footprint, Box open) {
  const Plane<float>& mask = subject.mask;
  const std::int64_t expected_area = std::ranges::count(footprint.values, 1);

  Region own;
  std::vector<Region> others;
  for (Region& region : regions_above(kInside, mask.values.data(), mask.size, mask.size.width)) {
    if (region.area < kSpeckInCrop * mask.size.area()) break;
    std::int64_t overlap = 0;
    for (const auto& [y, left, right] : region.runs)
      overlap += std::count(&footprint.at(left, y), &footprint.at(right - 1, y) + 1, 1);
    if (overlap > kLeastInOutline * std::min(region.area, expected_area)) {
      own.add(region);
    } else {
      others.push_back(std::move(region));
    }
  }
  if (own.area < kSmallestSubject * mask.size.area()) return {};

  // Pieces that only this closer look shows. One that leaves the crop is more likely a neighbour.
  const Box core = own.box;
  const std::int64_t largest_piece = own.area / 2;
  for (const Region& region : others) {
    const bool stays_inside = sides_touched(region.box, open, subject.size()) == std::array<bool, 4>{};
    if (stays_inside && region.area <= largest_piece && is_piece_of(region.box, core)) own.add(region);
  }
  return own;
}

void fade_away_from(const Region& region, Plane<float>& mask) {
  const float start = std::max(kSoftEdge * mask.size.width, 1.f),
              end = std::max(kSoftEdgeEnd * mask.size.width, 2.f);
  const Box near = region.area == 0 ? Box{} : region.box.grown(static_cast<int>(end)) & Box::of(mask.size);
  mask.clear_outside(near);
  Plane<float> distances(near.size(), INFINITY);
  for (const auto& [y, left, right] : region.runs)
    distances.fill(Run{y - near.top, left - near.left, right - near.left}.box(), 0);
  measure_distances(distances);
  for (int y = near.top; y < near.bottom; ++y) {
    for (int x = near.left; x < near.right; ++x) {
      mask.at(x, y) *= cpu::ramp(distances.at(x - near.left, y - near.top), end, start);
    }
  }
}

// New colours must not end in a straight line where the crop does.
void fade_towards(std::array<bool, 4> sides, Plane<float>& mask) {
  const int size = mask.size.width;
  const auto fade = [&](bool is_cut, int depth) {
    return is_cut ? cpu::ramp(depth + 0.5f, 0, kCutFade * size) : 1;
  };
  for (int y = 0; y < size && sides != std::array<bool, 4>{}; ++y) {
    const float row = fade(sides[1], y) * fade(sides[3], size - 1 - y);
    for (int x = 0; x < size; ++x) mask.at(x, y) *= row * fade(sides[0], x) * fade(sides[2], size - 1 - x);
  }
}

}  // namespace

void keep_to(Subject& subject, const Territories& territories, int instance) {
  const Grid grid = subject.grid();
  for (int y = 0; y < subject.size(); ++y) {
    for (int x = 0; x < subject.size(); ++x) {
      float& mask = subject.mask.at(x, y);
      mask *= cpu::ramp(mask, kTrace, 3 * kTrace);  // With a step, rounding would show.
      if (mask > 0 && territories.is_divided())
        mask *= territories.share(instance, grid.left + (x + 0.5) * grid.step_x,
                                  grid.top + (y + 0.5) * grid.step_y);
    }
  }
}

Isolated isolate(Subject& subject, const Outline& expected, const Territories& territories, int instance) {
  const Grid grid = subject.grid();
  const Box open = grid.from_photo(subject.limit);
  subject.mask.clear_outside(open);
  const Plane<std::uint8_t> footprint = footprint_of(expected, subject);
  if (expected.is_sure) lean_towards(footprint, subject);
  keep_to(subject, territories, instance);
  Region own = own_region(subject, footprint, open);
  fade_away_from(own, subject.mask);
  if (own.area == 0) return {};
  const std::array cut_off = sides_touched(own.box, open, subject.size());
  fade_towards(cut_off, subject.mask);
  subject.box = grid.to_photo(own.box) & subject.limit;
  return {{std::move(own), grid}, cut_off};
}

}  // namespace zstgan::subjects
