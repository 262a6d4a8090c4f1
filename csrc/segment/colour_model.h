// Corrects a mask by the colours of its own image, as GrabCut does (Rother et al., 2004).
#pragma once

#include "segment/geometry.h"

namespace zstgan::subjects {

// A probability whose odds are multiplied by `factor`.
inline float with_odds(float probability, float factor) {
  return probability * factor / (probability * factor + 1 - probability);
}

// Where the network is unsure, a colour that only the foreground has counts for it, and the reverse. That
// brings in the tips of petals and blooms in shade, and clears the gaps between them.
void apply_colour_model(const std::uint8_t* image, Plane<float>& mask);

}  // namespace zstgan::subjects
