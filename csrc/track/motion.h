// How one square image has moved to become the next. Both have the same side.
#pragma once

#include "segment/colours.h"

namespace zstgan::subjects {

struct Shift {
  float x = 0, y = 0;
  float difference = 0;  // in levels, of what the shift does not explain
};

// The rigid motion of what counts in `before`, up to a quarter of the side.
Shift find_shift(const Colours& before, const Colours& after);

// The warp that turns what counts in `before` into `after`. It must be near `guess`.
Warp find_warp(const Colours& before, const Colours& after, Warp guess);

// Optical flow at half the size, of what counts in `after`: the first two lanes lead from a pixel there to
// its place in `before`, in pixels of the full size. It is for small motions.
Colours find_flow(const Colours& before, const Colours& after);

}  // namespace zstgan::subjects
