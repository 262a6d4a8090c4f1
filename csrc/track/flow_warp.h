// Carries what was found and drawn for a subject over to the next frame.
#pragma once

#include <span>

#include "segment/colours.h"
#include "segment/subject.h"

namespace zstgan::subjects {

// Where each pixel of a subject's crop was a frame ago, and how far it still looks as it did.
class FlowWarp {
 public:
  // The subject as a whole has moved by (dx, dy) of the frame's pixels. Its crop may have changed size.
  FlowWarp(const Subject& before, const Subject& now, int dx, int dy, int threads);

  // Draws the mask and the parts towards the earlier ones.
  void steady_masks(const Subject& before, Subject& now) const;

  // The same for a result. Both have their alpha in the spare lane. The earlier one gives at most the share
  // `held`.
  void steady_result(const Colours& before, float held, Colours& now, int threads) const;

 private:
  Colours places_;  // x and y in the earlier crop, trust from 0 to 1, and the earlier mask
};

}  // namespace zstgan::subjects
