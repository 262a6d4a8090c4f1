#include "style/sentences.h"

#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>

namespace zstgan::styles {

void check_sentence(bool has_words, std::size_t tokens) {
  if (!has_words)
    throw std::invalid_argument("The text has no words. Describe the target, as in \"red petals\".");
  if (tokens > kMostTokens) {
    throw std::invalid_argument("The text is too long: it has at least " + std::to_string(tokens) +
                                " tokens, and the sentence encoder reads " + std::to_string(kMostTokens) +
                                ". Describe the target in a sentence or two.");
  }
}

std::vector<float> pool_tokens(std::span<const float> states, std::size_t width) {
  if (width == 0 || states.empty() || states.size() % width != 0) {
    throw std::invalid_argument("The token states must be [tokens, width], and not empty.");
  }
  std::vector<float> sum(width);
  for (; !states.empty(); states = states.subspan(width)) {
    for (std::size_t index = 0; index < width; ++index) sum[index] += states[index];
  }
  const double length = std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.0));
  for (float& value : sum) value = static_cast<float>(value / length);
  return sum;
}

}  // namespace zstgan::styles
