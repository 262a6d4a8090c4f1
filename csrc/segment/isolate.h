// Tells a subject from its neighbours, which the segmenter marks too.
#pragma once

#include <array>

#include "segment/instances.h"

namespace zstgan::subjects {

// A region, and where its pixels lie on the photo.
struct Outline {
  Region region;
  Grid grid;
  bool is_sure = false;  // If not, it only says where to look.
};

struct Isolated {
  Outline outline;
  std::array<bool, 4> cut_off{};  // whether it goes on past the crop's left, top, right and bottom
};

// Leaves in the mask only what lies in the instance's territory.
void keep_to(Subject& subject, const Territories& territories, int instance);

// Leaves in the mask only what lies within the subject's limit and the instance's territory, and belongs to
// `expected`. It also sets the box.
Isolated isolate(Subject& subject, const Outline& expected, const Territories& territories, int instance);

}  // namespace zstgan::subjects
