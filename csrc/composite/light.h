// What a subject's new look must keep of the photo's light and pigment.
#pragma once

#include "composite/cells.h"

namespace zstgan::subjects {

// Shading is a ratio of brightnesses that start from here, as in the sketch.
constexpr float kNearBlack = 30;

// Over the cells whose weights say that they lie inside the subject. `share` is below 1.
float quantile_inside(const Plane<float>& plane, const Plane<float>& weights, float share);

// A gain for the generator's colours: a subject in shade gets no brighter than the highlights around it
// allow.
float exposure_of(const Cells& cells);

// A gain for each: in a group, those that were darker than the rest stay so, and the group keeps its depth.
std::vector<float> dimming_of(std::span<const Subject> subjects);

// Darkens the colours of a new species beside the subjects in front of it, by a share. The generator lights
// each one evenly, so neighbours would merge.
void cast_shadows(Colours& colours, const Subject& subject, std::span<const Subject> in_front, float share);

struct Shading {
  Plane<float> levels;  // for each cell, the log of its brightness over what is usual for its part
  float plainness;      // from 0 for a subject with bold markings, which are no shading, to 1
};

// `means` have the photo's smoothed brightness in their spare lane, and count by their `weights`.
Shading shading_of(const Subject& subject, const Colours& means, const Plane<float>& weights);

// For each cell, how its pigment departs from the subject's usual one: in saturation, and then in hue.
// A colour that is quite another is a marking, and counts as no departure.
Colours tints_of(const Cells& cells, const Plane<float>& weights);

// The colour with a share of such a departure. Without it, a new colour would look like one coat of paint.
cpu::Colour tinted(cpu::Colour colour, cpu::Colour tint);

// A colour made brighter or darker by so many levels along `slope`. Light also pales it, as a sheen does.
inline cpu::Colour lit(cpu::Colour colour, cpu::Colour slope, float levels) {
  if (levels > 0) {
    const float room = std::max(275 - brightness(colour), 20.f);
    slope += 0.6f * (brightness(slope) * (275 - colour) / room - slope);
    levels /= 1 + 0.7f * levels * brightness(slope) / room;
  }
  return colour + levels * slope;
}

}  // namespace zstgan::subjects
