// Mixes styles. A strength is a blend too: of an image's own style and the target.
#pragma once

#include <span>
#include <vector>

namespace zstgan::styles {

struct Ingredient {
  std::span<const float> style;
  double weight;
};

// The weighted mean. With `unit_styles` each is first brought to unit power: the generator ignores length, so
// a mean of many examples, which is short, would otherwise count for less. A style that has all the weight
// comes back as it is. Bad weights or sizes throw std::invalid_argument.
std::vector<float> blend(std::span<const Ingredient> ingredients, bool unit_styles);

}  // namespace zstgan::styles
