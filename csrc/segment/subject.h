// One instance in a photo, with the crop that the networks take.
//
//   subjects = find_subjects(photo, segmenter, where)
//   results  = the networks on each subject's image, mask and parts
//   output   = composite(photo, subjects, results)
//
// Nothing depends on the thread count. Arguments that do not fit throw std::invalid_argument, with a message
// for the user.
#pragma once

#include <memory>
#include <span>
#include <stdexcept>

#include "ops/cpu/image/colour.h"
#include "segment/geometry.h"

namespace zstgan::subjects {

// A pixel is inside a mask that is above this.
constexpr float kInside = 0.5f;

// A piece of the user's mask, at the photo's scale.
struct UserMask {
  Box box;
  Plane<std::uint8_t> levels;
};

// An affine map of a crop onto itself. In sides from the middle, what lies at (u, v) comes from
// (u + across . p, v + down . p), where p = (1, u, v).
struct Warp {
  cpu::Colour across{}, down{};

  // The furthest that any pixel moves along an axis.
  float reach() const {
    const auto furthest = [](cpu::Colour row) {
      return cpu::dot(cpu::most(row, -row), cpu::Colour{1, 0.5f, 0.5f});
    };
    return std::max(furthest(across), furthest(down));
  }
};

struct Overlay;  // what the compositor makes of a subject and its result

struct Subject {
  // In the photo's pixels. Only the crop may overhang it.
  Box box;
  Square crop{};
  Box limit;  // no pixel outside it changes
  ImageSize photo{};

  std::vector<std::uint8_t> image;  // [S, S, 3]
  Plane<float> mask;                // [S, S], from 0 to 1
  Plane<float> foreground;          // the same with its neighbours
  std::vector<float> parts;         // [parts, S / 8, S / 8]
  std::vector<float> boxes;         // as a scan has them
  float confidence = 0;             // from one half up, it is the model's kind
  UserMask user_mask;               // empty, unless the user gave a mask
  // Only a tracked subject that has merely moved since it was drawn has one, and then needs no result.
  std::shared_ptr<const Overlay> overlay;
  Warp warp{};  // of that overlay, beside the crop's own move

  int size() const { return mask.size.width; }
  std::size_t part_count() const { return parts.size() * 64 / mask.values.size(); }
  Grid grid() const { return Grid::over(Box::of(crop), mask.size); }

  // Of a place in the photo.
  bool covers(double x, double y) const {
    const double u = (x - crop.x) / crop.side, v = (y - crop.y) / crop.side;
    return std::min(u, v) >= 0 && std::max(u, v) < 1 &&
           mask.at(static_cast<int>(u * size()), static_cast<int>(v * size())) > kInside;
  }
};

// Of the generator's results for crops of so many pixels in all: 3, or 4 with its alpha.
inline std::size_t result_channels(std::size_t pixels, std::span<const std::uint8_t> results) {
  if (results.size() != 3 * pixels && results.size() != 4 * pixels)
    throw std::invalid_argument("Each subject needs one result, of its image's size.");
  return results.size() == 3 * pixels ? 3 : 4;
}

}  // namespace zstgan::subjects
