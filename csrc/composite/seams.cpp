#include "composite/seams.h"

#include "composite/light.h"

namespace zstgan::subjects {
namespace {

using cpu::Colour;
using cpu::ramp;

constexpr float kSmooth = 8, kEdge = 24;  // in levels, between the two sides of a seam in the photo
constexpr int kMostSpreadSide = 32;       // in cells, over about four of which a correction fades
constexpr float kOnSeam = 0.25f;          // the spread weight on a seam of one cell's width

}  // namespace

void level_seams(Layer& layer, const Colours& masks, const Colours& source, const Colours& painted,
                 float opacity) {
  const Colours own =
      blurred(generate(masks.size, [&](std::size_t at) { return masks.values[at][0] * source.values[at]; }));
  Colours steps = generate(masks.size, [&](std::size_t at) {
    const Colour near = own.values[at], pixel = source.values[at], base = layer.colours.values[at];
    const float theirs = ramp(masks.values[at][1] - masks.values[at][0], 0.5f, 0.9f);
    if (near[3] < 0.05f || theirs == 0) return Colour{};
    const Colour ours = lit(base, layer.slopes.values[at], brightness(pixel) - base[3]);
    Colour step = pixel + (painted.values[at] - pixel) / opacity - ours;
    step[3] = 1;
    return theirs * ramp(difference(painted.values[at], pixel), 2, 6) *
           ramp(difference(near / near[3], pixel), kEdge, kSmooth) * step;
  });
  while (steps.size.width > kMostSpreadSide) steps = halved(steps);
  steps = smoothed(steps);
  const int side = masks.size.width;
  const float scale = 1.f * steps.size.width / side;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const Colour sum = bilinear(steps, (x + 0.5f) * scale - 0.5f, (y + 0.5f) * scale - 0.5f);
      layer.colours.at(x, y) += sum / std::max(sum[3], kOnSeam * scale) * Colour{1, 1, 1, 0};
    }
  }
}

}  // namespace zstgan::subjects
