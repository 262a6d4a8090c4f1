#include "style/mentions.h"

#include <algorithm>

#include "style/english.h"

namespace zstgan::styles {
namespace {

// Without spaces, since people write both "sun flower" and "waterlily".
std::string key_of(std::span<const std::string> words) {
  std::string key;
  for (const std::string& word : words) key += stem(word);
  return key;
}

// A class called "5" or "dark red" would be found in sentences that do not mean it.
bool only_describes(const std::string& word) {
  return is_number(word) || english::is_filler(word) || english::is_tone(word) ||
         english::in_basic_colours(word) == Words{word};
}

// "Rose pink" and "rose-coloured" name no rose.
bool starts_with_shade(std::span<const std::string> words) {
  const Words basic = english::in_basic_colours(words[0]);
  return !basic.empty() && words.size() > 1 &&
         (words[1] == basic.back() ||
          english::is_among("color colour colored coloured hued tinted", words[1]));
}

}  // namespace

Mentions::Mentions(std::span<const std::string> classes, const Fold& fold, const Vocabulary* vocabulary) {
  for (const std::string& name : classes) {
    Words words = split_words(unnumbered_name(name, fold));
    std::erase(words, kPause);
    if (std::ranges::all_of(words, only_describes)) continue;
    by_name_[key_of(words)].push_back(name);
    if (vocabulary && !vocabulary->knows(words.back()) && !only_describes(words.back())) {
      by_last_word_[stem(words.back())].push_back(name);
    }
    for (const std::string& word : std::set(words.begin(), words.end())) {
      by_word_[stem(word)].push_back(name);
      words_.push_back(word);
    }
  }
}

std::optional<Mention> Mentions::starting(std::span<const std::string> words) const {
  for (std::size_t length = words.size(); length > 0; --length) {
    const auto found = by_name_.find(key_of(words.first(length)));
    if (found == by_name_.end() || found->second.size() > 1) continue;
    if (length == 1 && starts_with_shade(words)) return {};
    // A black bird is no blackbird.
    if (length > 1 && english::is_colour(words[0]) && by_word_.contains(found->first)) continue;
    return Mention{found->second.front(), length, true};
  }
  const auto found = by_last_word_.find(stem(words[0]));
  if (found == by_last_word_.end() || found->second.size() > 1 || english::is_colour(words[0])) return {};
  if (words.size() > 2 && english::is_colour(words[1]) && english::is_noun(words[2]))
    return {};  // "Moss green wings"
  return Mention{found->second.front(), 1, false};
}

std::vector<std::string> Mentions::holding(const std::string& word) const {
  const auto found = by_word_.find(stem(word));
  return found == by_word_.end() ? std::vector<std::string>() : found->second;
}

}  // namespace zstgan::styles
