// Divides a scan between its instances.
#pragma once

#include <array>

#include "segment/regions.h"
#include "segment/segmenter.h"

namespace zstgan::subjects {

// Every pixel of a scan belongs to the territory of one instance, so masks that keep to theirs never overlap.
class Territories {
 public:
  Territories() = default;  // One instance has them all.

  // `seeds` holds instances' numbers, from 1. The other pixels go to the one that reaches them across the
  // fewest edges of the scan's image and the least background.
  Territories(const Scan& scan, Plane<std::uint16_t> seeds);

  bool is_divided() const { return !labels_.values.empty(); }

  // From 0 to 1: how much of a place in the photo is the instance's.
  float share(int instance, double x, double y) const { return corners_at(x, y).share(instance); }

  // The instance with the largest share there.
  int owner(double x, double y) const;

  // The pixels of the scan's mask in each territory, by number. The first is empty.
  std::vector<Region> divide(const Plane<float>& mask) const;

 private:
  // The four pixels of the scan around a place.
  struct Corners {
    std::array<int, 4> labels;
    std::array<float, 4> weights;

    float share(int instance) const;
  };

  Corners corners_at(double x, double y) const;

  Plane<std::uint16_t> labels_;
  Grid grid_;
};

struct Instance {
  int number;
  Region region;  // in the scan
  bool has_box;   // If not, it is a connected region that may be several subjects.
};

struct Instances {
  std::vector<Instance> all;  // the largest first
  Territories territories;
  Grid grid;
};

// A speck's area, over the largest instance's.
constexpr double kSpeckBesideLargest = 0.004;

// Beside a lone box, regions below `least_share` of the largest are ignored, which saves making territories.
Instances find_instances(const Scan& scan, double least_share = kSpeckBesideLargest);

}  // namespace zstgan::subjects
