// The weights of bicubic resampling along one axis.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace zstgan::cpu {

// Catmull-Rom, which is the bicubic filter of Pillow.
inline double cubic(double distance) {
  const double x = std::abs(distance);
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

// The run of source positions that make one output position.
struct Taps {
  int first;
  std::vector<float> weights;
};

// Spreads `outputs` positions over `span` of `sources` positions, from `start` on. The filter widens to
// antialias, and past either end the edge repeats.
inline std::vector<Taps> make_taps(int sources, double start, int span, int outputs) {
  const double step = static_cast<double>(span) / outputs, reach = std::max(step, 1.0);
  std::vector<Taps> all(outputs);
  for (int index = 0; index < outputs; ++index) {
    const double centre = std::clamp<double>(start + (index + 0.5) * step, 0, sources) - 0.5;
    auto& [first, weights] = all[index];
    first = std::max(0, static_cast<int>(std::floor(centre - 2 * reach)) + 1);
    float total = 0;
    for (int at = first; at < sources && at < centre + 2 * reach; ++at) {
      total += weights.emplace_back(static_cast<float>(cubic((at - centre) / reach)));
    }
    for (float& weight : weights) weight /= total;
  }
  return all;
}

}  // namespace zstgan::cpu
