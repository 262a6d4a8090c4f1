#include "composite/light.h"

#include <array>
#include <numeric>

namespace zstgan::subjects {
namespace {

using cpu::Colour;
using cpu::ramp;

// The share of local contrast that lies in the finest detail, out of focus and in focus.
constexpr float kBlurred = 0.06f, kSharp = 0.16f;
constexpr float kNoise = 100;  // of that detail, in squared levels
// The deviation of the parts' log brightness, on a plain subject and on one with bold markings.
constexpr float kPlain = 0.2f, kMarked = 0.42f;
constexpr float kMostDimming = 0.72f;

}  // namespace

float defocus_of(const Cells& cells) {
  const Colours soft = blurred(cells.source);
  const int side = cells.size().width;
  float fine = 1e-3f, broad = 1e-3f;
  for (int y = 3; y + 3 < side; ++y) {
    for (int x = 3; x + 3 < side; ++x) {
      if (cells.masks.at(x, y)[2] < kInside) continue;
      const auto contrast = [&](const Colours& image, int reach) {
        const Colour curve = 4 * image.at(x, y) - image.at(x - reach, y) - image.at(x + reach, y) -
                             image.at(x, y - reach) - image.at(x, y + reach);
        return cpu::dot(curve, curve);
      };
      fine += std::max(contrast(cells.source, 1) - kNoise, 0.f);
      broad += contrast(soft, 3);
    }
  }
  return ramp(fine / broad, kSharp, kBlurred);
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
  if (!subjects.empty() && !subjects.front().user_mask.box.empty()) return std::vector(subjects.size(), 1.f);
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
  return {generate(means.size,
                   [&](std::size_t at) {
                     return tones.values[at][0] - mean - (1 - plainness) * markings.values[at];
                   }),
          plainness};
}

}  // namespace zstgan::subjects
