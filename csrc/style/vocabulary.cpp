#include "style/vocabulary.h"

#include <algorithm>

#include "style/english.h"

namespace zstgan::styles {

std::span<const float> Vocabulary::place(const std::string& word) const {
  const auto found = places_.find(stem(word));
  return found == places_.end() ? std::span<const float>() : found->second;
}

void Vocabulary::index(const Words& rare, const Words& whole, const Places& places) {
  for (const std::string& word : whole) whole_.insert(stem(word));
  for (const std::string& word : common) {
    common_.insert(stem(word));
    if (places.contains(word)) places_.emplace(stem(word), places.at(word));  // The most used form wins.
  }
  known_ = common_;
  for (const std::string& word : rare) known_.insert(stem(word));
  const auto is_telling = [](const std::string& word) {
    return english::is_among("the this with and has red yellow green blue purple white black brown", word);
  };
  is_english_ = std::ranges::count_if(common, is_telling) >= 2;  // Another language may share one.
}

}  // namespace zstgan::styles
