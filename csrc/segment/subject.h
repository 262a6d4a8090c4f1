// One subject of a photo, cut to the square that the networks take.
//
//   subjects = find_subjects(photo, segmenter, where)
//   results  = the networks on each subject's image, mask and parts
//   output   = composite(photo, subjects, results)
//
// Nothing depends on the thread count. Arguments that do not fit throw std::invalid_argument, with a message
// for the user.
#pragma once

#include "segment/geometry.h"

namespace zstgan::subjects {

// A piece of the user's mask, at the photo's scale.
struct UserMask {
  Box box;
  Plane<std::uint8_t> levels;
};

struct Subject {
  // In the photo's pixels. Only the square may overhang it.
  Box box;
  Square square{};
  Box limit;  // no pixel outside it changes
  ImageSize photo{};

  std::vector<std::uint8_t> image;  // [S, S, 3]
  Plane<float> mask;                // [S, S], from 0 to 1
  std::vector<float> parts;         // [parts, S / 8, S / 8]
  float confidence = 0;             // from one half up, it is the model's kind
  UserMask user_mask;               // empty, unless the user gave a mask

  int size() const { return mask.size.width; }
  Grid grid() const { return Grid::over(Box::of(square), mask.size); }
};

}  // namespace zstgan::subjects
