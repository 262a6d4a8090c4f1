#include "style/vocabulary.h"

#include <algorithm>
#include <numeric>

#include "style/lexicon.h"

namespace zstgan::styles {

Place Vocabulary::place(const std::string& word) const {
  const auto found = places_.find(stem(word));
  return found == places_.end() ? Place() : found->second;
}

void Vocabulary::index(const Words& rare, const Places& places) {
  Place rest(places.empty() ? 0 : places.begin()->second.size(), 1);
  for (const std::string& word : common) {
    common_.insert(stem(word));
    if (!places.contains(word) || !is_noun(word)) continue;
    const Place& place = places.at(word);
    if (places_.emplace(stem(word), place).second) parts.push_back(word);  // The most used form wins.
    for (std::size_t at = 0; at < std::min(rest.size(), place.size()); ++at) {
      rest[at] = std::min(rest[at], 1 - place[at]);
    }
  }
  const auto other = std::ranges::find_if(whole, [&](auto& word) { return stem(word) != stem(subject); });
  if (other != whole.end() && 2 * std::reduce(rest.begin(), rest.end()) > static_cast<float>(rest.size())) {
    main_part = *other;
    places_[stem(main_part)] = rest;
  }
  known_ = common_;
  for (const std::string& word : rare) known_.insert(stem(word));
  const auto is_telling = [](const std::string& word) {
    return is_among("the this with and has red yellow green blue purple white black brown", word);
  };
  is_english = std::ranges::count_if(common, is_telling) >= 2;  // Another language may share one.
}

}  // namespace zstgan::styles
