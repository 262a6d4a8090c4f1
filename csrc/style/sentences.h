// What comes before and after the sentence encoder's graph.
#pragma once

#include <span>
#include <vector>

namespace zstgan::styles {

// With the tokens that mark a sentence's start and end.
constexpr std::size_t kMostTokens = 128;

// Throws std::invalid_argument for a target with no words, or one of which the encoder would read only part.
void check_sentence(bool has_words, std::size_t tokens);

// The mean of [tokens, width] states at unit length: the mean pooling of Sentence-BERT (Reimers and Gurevych,
// 2019).
std::vector<float> pool_tokens(std::span<const float> states, std::size_t width);

}  // namespace zstgan::styles
