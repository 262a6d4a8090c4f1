#include "style/blend.h"

#include <algorithm>
#include <stdexcept>

#include "style/unit_power.h"

namespace zstgan::styles {

std::vector<float> blend(std::span<const Ingredient> ingredients, bool unit_styles) {
  double total = 0;
  for (const auto& [style, weight] : ingredients) {
    if (style.size() != ingredients.front().style.size()) {
      throw std::invalid_argument("Styles of different sizes do not blend.");
    }
    total += weight;
  }
  if (!std::isfinite(total) || total <= 0) {
    throw std::invalid_argument("A blend needs finite weights that sum to more than zero.");
  }
  const auto counts = [](const Ingredient& ingredient) { return ingredient.weight != 0; };
  if (std::ranges::count_if(ingredients, counts) == 1) {
    const std::span<const float> only = std::ranges::find_if(ingredients, counts)->style;
    return {only.begin(), only.end()};
  }

  std::vector<float> mean(ingredients.front().style.size());
  for (const auto& [style, weight] : ingredients) {
    std::vector<float> values(style.begin(), style.end());
    if (unit_styles) scale_to_unit_power(values);
    for (std::size_t index = 0; index < mean.size(); ++index) {
      mean[index] += static_cast<float>(weight / total * values[index]);
    }
  }
  return mean;
}

}  // namespace zstgan::styles
