// A subject's outline at the photo's own scale.
#pragma once

#include <array>

#include "composite/cells.h"

namespace zstgan::subjects {

class Matte {
 public:
  struct Sample {
    float alpha;
    cpu::Colour subject;  // the pixel's colour, less what the background adds to it
  };

  // Red, green, blue and weight, with a border, so that four neighbours load as a vector.
  using Samples = std::array<Plane<float>, 4>;

  Matte(const Colours& source, const Colours& masks);  // as `Cells` has them

  // For each cell: the foreground's mask, how far a pixel's colour may overrule it, and how much of the
  // foreground there is this subject's and no neighbour's.
  const Colours& prior() const { return prior_; }

  // For a pixel of the photo at a place in cells, given the prior there.
  Sample at(cpu::Colour pixel, float x, float y, cpu::Colour prior) const;

 private:
  Colours prior_;
  Samples inside_, outside_;  // colours that are surely so
  float step_ = 1;            // of those, in cells
};

}  // namespace zstgan::subjects
