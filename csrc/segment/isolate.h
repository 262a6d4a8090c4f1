// Tells a subject from its neighbours, which the segmenter marks too.
#pragma once

#include <array>

#include "segment/regions.h"
#include "segment/subject.h"

namespace zstgan::subjects {

// A pixel is the subject's where its mask is above this.
constexpr float kInside = 0.5f;

// A region, and where its pixels lie on the photo.
struct Outline {
  Region region;
  Grid grid;
};

struct Isolated {
  Outline outline;
  std::array<bool, 4> cut_off{};  // whether it goes on past the square's left, top, right and bottom
};

// Leaves in the mask only what lies within the subject's limit and belongs to `expected`, and sets the box.
Isolated isolate(Subject& subject, const Outline& expected);

}  // namespace zstgan::subjects
