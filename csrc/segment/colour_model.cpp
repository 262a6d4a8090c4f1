#include "segment/colour_model.h"

#include <array>

#include "ops/cpu/image/colour.h"

namespace zstgan::subjects {
namespace {

constexpr int kLevels = 24;  // of each channel
// Logits: the most that a colour adds, and takes away. A white rose may lie on a white dress.
constexpr float kMostFor = 3, kMostAgainst = 1;

// Bins are even in the square root of a level, so that dark colours stay apart.
int bin_of(const std::uint8_t* pixel) {
  static const auto steps = [] {
    std::array<int, 256> table{};
    for (int level = 0; level < 256; ++level)
      table[level] = static_cast<int>(kLevels * std::sqrt(level / 256.0));
    return table;
  }();
  return (steps[pixel[0]] * kLevels + steps[pixel[1]]) * kLevels + steps[pixel[2]];
}

}  // namespace

void apply_colour_model(const std::uint8_t* image, Plane<float>& mask) {
  // For each colour: how much of it is foreground, and how much there is.
  std::vector<cpu::Colour> counts(kLevels * kLevels * kLevels), unsmoothed;
  for (std::size_t at = 0; at < mask.values.size(); ++at)
    counts[bin_of(image + 3 * at)] += cpu::Colour{cpu::ramp(mask.values[at], 0.2f, 0.6f), 1};
  for (const int step : {1, kLevels, kLevels * kLevels}) {
    unsmoothed = counts;
    for (int first = 0; first < std::ssize(counts); first += kLevels * step) {
      for (int bin = first + step; bin < first + kLevels * step; ++bin) {
        counts[bin] += 0.4f * unsmoothed[bin - step];
        counts[bin - step] += 0.4f * unsmoothed[bin];
      }
    }
  }
  for (cpu::Colour& count : counts) {
    const float share = (count[0] + 2) / (count[1] + 5);
    count[2] = count[1] == 0 ? 1
                             : std::exp(kMostFor * cpu::ramp(share, 0.45f, 0.9f) -
                                        kMostAgainst * cpu::ramp(share, 0.3f, 0.05f));
  }
  for (std::size_t at = 0; at < mask.values.size(); ++at)
    mask.values[at] = with_odds(mask.values[at], counts[bin_of(image + 3 * at)][2]);
}

}  // namespace zstgan::subjects
