// Sorts the words that change a class by what they change.
#pragma once

#include "style/vocabulary.h"

namespace zstgan::styles {

struct PartColour {
  Words colour;
  std::span<const float> place;  // as Vocabulary::place gives it
};

// Of "a glossy deep blue one with a red head and white spots".
struct Changes {
  Words colour;                   // deep blue
  std::vector<PartColour> parts;  // red, at the head
  Words adjectives;               // glossy
  Words details;                  // white spots
};

// `vocabulary` may be null.
Changes sort_changes(const Words& words, const Vocabulary* vocabulary);

}  // namespace zstgan::styles
