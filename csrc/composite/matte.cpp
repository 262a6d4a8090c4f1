// Matting by sampling (Wang and Cohen, 2007). A pixel near the outline takes, from the sure colours around
// it, the subject's and the background's that are most like its own. Its place on the line between the two is
// its alpha, as far as they differ enough to tell.
#include "composite/matte.h"

#include <cstring>

namespace zstgan::subjects {
namespace {

using cpu::Colour;
using cpu::ramp;

// In levels: the difference of colour at which a sample counts half, and those between which two colours
// become distinct.
constexpr float kUnlike = 40, kAlike = 12, kDistinct = 45;
constexpr float kShadeIgnored = 0.6f;  // Shade changes brightness on either side of an outline.
constexpr int kMostSamplesAcross = 48, kBorder = 2;

Colour without_shade(Colour difference) { return difference - kShadeIgnored * brightness(difference); }

Matte::Samples samples_of(const Colours& source, const Plane<float>& weights, bool halves) {
  Colours sums =
      generate(source.size, [&](std::size_t at) { return weights.values[at] * source.values[at]; });
  if (halves) sums = halved(sums);
  const auto [width, height] = sums.size;
  Matte::Samples samples;
  samples.fill(Plane<float>({width + 2 * kBorder + 1, height + 2 * kBorder + 1}));
  for (int y = 0; y < samples[0].size.height; ++y) {
    for (int x = 0; x < samples[0].size.width; ++x) {
      const Colour sum =
          sums.at(std::clamp(x - kBorder, 0, width - 1), std::clamp(y - kBorder, 0, height - 1));
      const Colour mean = sum / (sum[3] + 1e-9f);
      for (int c = 0; c < 4; ++c) samples[c].at(x, y) = c < 3 ? mean[c] : sum[c];
    }
  }
  return samples;
}

Colour cubic_spline(float t) {
  const float s = 1 - t;
  return Colour{s * s * s, 4 - t * t * (6 - 3 * t), 4 - s * s * (6 - 3 * s), t * t * t} / 6;
}

}  // namespace

Matte::Matte(const Colours& source, const Colours& masks) {
  const Colours around = smoothed(masks);
  const Colours sides = generate(
      masks.size, [&](std::size_t at) { return Colour{masks.values[at][1], 1 - masks.values[at][1]}; });
  const Colours sure = eroded(sides);
  const auto weights = [&](int lane) {  // A thin petal has no sure cell, and makes do with what it has.
    return generate(masks.size, [&](std::size_t at) {
      const float share = sides.values[at][lane];
      return ramp(sure.values[at][lane], 0.7f, 0.95f) + 0.01f * share * share * share * share;
    });
  };
  const bool halves = masks.size.width > kMostSamplesAcross;
  step_ = halves ? 2 : 1;
  inside_ = samples_of(source, weights(0), halves);
  outside_ = samples_of(source, weights(1), halves);
  prior_ = generate(masks.size, [&](std::size_t at) {
    const Colour near = around.values[at], both = masks.values[at] + 0.02f * near;
    const float freedom = std::min(ramp(near[1], 0.04f, 0.16f), ramp(near[1], 0.97f, 0.7f));
    return Colour{masks.values[at][1], freedom, ramp(both[0] / (both[1] + 1e-5f), 0.03f, 0.25f)};
  });
}

Matte::Sample Matte::at(Colour pixel, float x, float y, Colour prior) const {
  const float expected = ramp(prior[0], 0.3f, 0.7f);
  if (prior[1] <= 0) return {expected, pixel};
  x = (x + 0.5f) / step_ + 0.5f;  // One more than the place, so that it is never negative.
  y = (y + 0.5f) / step_ + 0.5f;
  const int left = static_cast<int>(x), top = static_cast<int>(y);
  const Colour across = cubic_spline(x - left), down = cubic_spline(y - top);
  const auto likest = [&](const Samples& samples) {
    Colour sums[4]{}, row[4], sum;
    for (int j = 0; j < 4; ++j) {
      for (int c = 0; c < 4; ++c) std::memcpy(&row[c], &samples[c].at(left, top + j), sizeof(Colour));
      const Colour red = row[0] - pixel[0], green = row[1] - pixel[1], blue = row[2] - pixel[2];
      const Colour apart = red * red + green * green + blue * blue;
      const Colour weights = across * down[j] * row[3] / (1 + apart * (1 / (kUnlike * kUnlike)));
      for (int c = 0; c < 4; ++c) sums[c] += c < 3 ? weights * row[c] : weights;
    }
    for (int c = 0; c < 4; ++c) sum[c] = (sums[c][0] + sums[c][2]) + (sums[c][1] + sums[c][3]);
    return sum[3] > 1e-9f ? sum / sum[3] : pixel;
  };
  const Colour subject = likest(inside_), background = likest(outside_);
  const Colour axis = without_shade(subject - background);
  const float length = cpu::dot(axis, axis),
              along = cpu::dot(without_shade(pixel - background), axis) / (length + 1e-3f);
  const float trust = prior[1] * ramp(std::sqrt(length), kAlike, kDistinct);
  const float alpha = std::lerp(expected, ramp(along, 0.06f, 0.85f), trust);
  // No more of the background comes out than the pixel holds, or a third colour beside it would get a fringe.
  const Colour lowest = cpu::least(pixel, subject) - kAlike, highest = cpu::most(pixel, subject) + kAlike;
  return {alpha,
          cpu::least(cpu::most(pixel + trust * (1 - alpha) * (subject - background), lowest), highest)};
}

}  // namespace zstgan::subjects
