// The length of a style, for the models whose generator ignores it.
#pragma once

#include <cmath>
#include <span>

namespace zstgan::styles {

// To a mean square of one, as `unit_power` in zstgan/nets/layers.py.
inline void scale_to_unit_power(std::span<float> style) {
  double power = 0;
  for (const double value : style) power += value * value / static_cast<double>(style.size());
  const auto gain = static_cast<float>(1 / std::sqrt(power + 1e-8));
  for (float& value : style) value *= gain;
}

}  // namespace zstgan::styles
