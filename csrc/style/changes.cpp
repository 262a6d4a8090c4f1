#include "style/changes.h"

#include <algorithm>

#include "style/english.h"

namespace zstgan::styles {
namespace {

using english::is_colour;

bool tells_colour(const std::string& word) { return is_colour(word) || english::is_tone(word); }

// Without their fillers. The "and" of "black and white wings" ends no clause.
std::vector<Words> clauses_of(const Words& words) {
  std::vector<Words> clauses(1);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const bool joins_colours = words[at] == "and" && at > 0 && at + 1 < words.size() &&
                               is_colour(words[at - 1]) && tells_colour(words[at + 1]);
    if (english::is_among(", and with but has have while", words[at]) && !joins_colours) {
      clauses.emplace_back();
    } else if (!english::is_filler(words[at])) {
      clauses.back().push_back(words[at]);
    }
  }
  std::erase(clauses, Words());
  return clauses;
}

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

}  // namespace

Changes sort_changes(const Words& words, const Vocabulary* vocabulary) {
  Changes changes;
  Words last_part_colour;
  for (const Words& clause : clauses_of(words)) {
    const bool has_colour = std::ranges::any_of(clause, is_colour);
    Words colour, adjectives;
    std::vector<std::span<const float>> places;
    bool is_whole = false, has_noun = false, has_marking = false;
    for (const std::string& word : clause) {
      if (has_colour && tells_colour(word)) {
        colour.push_back(word);
      } else if (vocabulary && vocabulary->is_whole(word)) {
        is_whole = true;
      } else if (vocabulary && !vocabulary->place(word).empty()) {
        places.push_back(vocabulary->place(word));
      } else if (english::is_adjective(word)) {
        adjectives.push_back(word);
      } else {
        has_noun = true;
        has_marking |= english::is_marking(word);
      }
    }
    // As the tail is in "yellow wings and tail".
    if (places.size() == clause.size()) colour = last_part_colour;
    last_part_colour.clear();

    if (has_marking || (places.empty() ? has_noun && !is_whole : colour.empty())) {
      append(changes.details, clause);
    } else if (places.empty()) {
      append(changes.colour, colour);
      append(changes.adjectives, adjectives);
    } else {
      for (const std::span<const float> place : places) changes.parts.push_back({colour, place});
      last_part_colour = colour;
    }
  }
  return changes;
}

}  // namespace zstgan::styles
