#include "composite/light.h"

#include <array>
#include <numbers>
#include <numeric>

namespace zstgan::subjects {
namespace {

using cpu::Colour;
using cpu::ramp;

// The deviation of the parts' log brightness, on a plain subject and on one with bold markings.
constexpr float kPlain = 0.2f, kMarked = 0.42f;
constexpr float kMostDimming = 0.72f;
// The chroma, over the brightness, below which a subject counts as white or grey.
constexpr float kPaleChroma = 0.25f;
constexpr float kMostSaturation = 0.2f, kMostHueTurn = 0.11f;
constexpr int kShadowSide = 32;  // in cells, of which a shadow is about four wide

Colour chroma_of(Colour colour) { return (colour - brightness(colour)) * Colour{1, 1, 1, 0}; }

// A quarter of a turn about the grey axis.
Colour turned(Colour chroma) {
  return Colour{chroma[2] - chroma[1], chroma[0] - chroma[2], chroma[1] - chroma[0]} *
         std::numbers::inv_sqrt3_v<float>;
}

}  // namespace

float quantile_inside(const Plane<float>& plane, const Plane<float>& weights, float share) {
  std::vector<float> values;
  for (std::size_t at = 0; at < plane.values.size(); ++at) {
    if (weights.values[at] > kInside) values.push_back(plane.values[at]);
  }
  if (values.empty()) values = plane.values;
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * values.size());
  std::ranges::nth_element(values, place);
  return *place;
}

float exposure_of(const Cells& cells) {
  std::array<float, 256> around{}, drawn{};
  for (std::size_t at = 0; at < cells.source.values.size(); ++at) {
    const auto level = [&](Colour colour) { return static_cast<int>(std::clamp(peak(colour), 0.f, 255.f)); };
    around[level(cells.source.values[at])] += 1;
    drawn[level(cells.drawn.values[at])] += cells.drawn.values[at][3] > 0.9f;
  }
  const auto quantile = [](std::array<float, 256> counts, float share) {
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    return static_cast<float>(std::ranges::lower_bound(counts, share * counts.back()) - counts.begin());
  };
  return std::min(1.f, (1.2f * quantile(around, 0.99f) + 30) / (quantile(drawn, 0.8f) + 1));
}

std::vector<float> dimming_of(std::span<const Subject> subjects) {
  std::vector<float> levels;
  for (const Subject& subject : subjects) {
    float sum = 1, area = 1;
    for (std::size_t at = 0; at < subject.mask.values.size(); at += 7) {
      sum += subject.mask.values[at] * peak(cpu::load(&subject.image[3 * at]));
      area += subject.mask.values[at];
    }
    levels.push_back(sum / area);
  }
  const float brightest = levels.empty() ? 1 : std::ranges::max(levels);
  for (float& level : levels) level = std::clamp(std::sqrt(1.25f * level / brightest), kMostDimming, 1.f);
  return levels;
}

void cast_shadows(Colours& colours, const Subject& subject, std::span<const Subject> in_front, float share) {
  Colours hidden({kShadowSide, kShadowSide});
  const Grid grid = Grid::over(Box::of(subject.crop), hidden.size);
  for (const Subject& other : in_front) {
    if ((other.box & subject.box).area() > 0.95 * subject.box.area()) continue;  // It lies on the other.
    const Box box = grid.from_photo(other.box) & Box{0, 0, kShadowSide, kShadowSide};
    for (int y = box.top; y < box.bottom; ++y) {
      for (int x = box.left; x < box.right; ++x) {
        const double across = grid.left + (x + 0.5) * grid.step_x, down = grid.top + (y + 0.5) * grid.step_y;
        if (other.covers(across, down) && !subject.covers(across, down)) hidden.at(x, y)[0] = share;
      }
    }
  }
  hidden = smoothed(hidden);
  const float step = 1.f * kShadowSide / colours.size.width;
  for (int y = 0; y < colours.size.height; ++y) {
    for (int x = 0; x < colours.size.width; ++x) {
      const float near = bilinear(hidden, (x + 0.5f) * step - 0.5f, (y + 0.5f) * step - 0.5f)[0];
      const float gain = 1 - 0.85f * std::min(near, 1 - near);  // A sliver amid others is not lost in it.
      // What light is left has passed through petals, so the weak channels lose more than the strong one.
      Colour& colour = colours.at(x, y);
      colour *= gain * (gain + (1 - gain) * colour / (std::abs(peak(colour)) + 1));
    }
  }
}

Colours tints_of(const Cells& cells, const Plane<float>& weights) {
  Colours tints = blurred(generate(cells.size(), [&](std::size_t at) {
    const Colour colour = cells.source.values[at];
    return weights.values[at] *
           (chroma_of(colour) / (brightness(colour) + kNearBlack / 4) + Colour{0, 0, 0, 1});
  }));
  Colour usual = std::accumulate(tints.values.begin(), tints.values.end(), Colour{0, 0, 0, 1e-6f});
  usual /= usual[3];
  const float length = std::sqrt(cpu::dot(usual, usual)) + 1e-3f;
  const Colour axis = 0.6f * usual / (length * (length + kPaleChroma)), across = turned(axis);
  const auto limited = [](float value, float most) {
    return value / (1 + value * value / (4 * most * most));
  };
  for (Colour& tint : tints.values) {
    const Colour apart = (tint - tint[3] * usual) / (tint[3] + 0.05f);
    tint = Colour{limited(cpu::dot(apart, axis), kMostSaturation),
                  limited(cpu::dot(apart, across), kMostHueTurn)};
  }
  return tints;
}

Colour tinted(Colour colour, Colour tint) {
  const Colour chroma = chroma_of(colour);
  // More pigment absorbs more, and never makes a channel brighter.
  return colour + tint[0] * (chroma - peak(chroma) * Colour{1, 1, 1, 0}) + tint[1] * turned(chroma);
}

Shading shading_of(const Subject& subject, const Colours& means, const Plane<float>& weights) {
  const Colours tones = generate(
      means.size, [&](std::size_t at) { return Colour{std::log(means.values[at][3] + kNearBlack)}; });
  const std::vector<Colour> sums = part_sums(subject, tones, weights);
  const Colour all = std::accumulate(sums.begin(), sums.end(), Colour{0, 0, 0, 1e-6f});
  const float mean = all[0] / all[3];
  std::vector<float> usual;
  float variance = 0;
  for (const Colour sum : sums) {
    usual.push_back((sum[0] - mean * sum[3]) / (sum[3] + 1e-4f * all[3]));
    variance += usual.back() * usual.back() * sum[3] / all[3];
  }
  const float plainness = ramp(std::sqrt(variance), kMarked, kPlain);
  const Plane<float> markings = part_map<float>(subject, usual, means.size);
  Plane<float> levels = generate(means.size, [&](std::size_t at) {
    return tones.values[at][0] - (1 - plainness) * markings.values[at];
  });
  // Deep folds pull the mean down, so most of the subject would come out lighter than was asked.
  const float median = quantile_inside(levels, weights, 0.5f);
  for (float& level : levels.values) level -= median;
  return {std::move(levels), plainness};
}

}  // namespace zstgan::subjects
