// The little English that holds for any kind of subject. What holds for one kind is in its Vocabulary.
#pragma once

#include "style/words.h"

namespace zstgan::styles::english {

// The basic colour terms (Berlin and Kay, 1969).
const Words& basic_colours();

// A colour in basic terms: "deep red" for "crimson", and "red" for "red" or "reddish". Else empty.
Words in_basic_colours(const std::string& word);

inline bool is_colour(const std::string& word) { return !in_basic_colours(word).empty(); }

// Qualifies a colour: "pale", "deep".
bool is_tone(const std::string& word);

// How far a tone takes a colour towards white, or if negative towards black.
double lightening(const std::string& tone);

// Says nothing of looks: grammar, a pause, the wording of a request, or praise.
bool is_filler(const std::string& word);

// Judged mostly by its ending.
bool is_adjective(const std::string& word);

// What is left: it may name a thing.
bool is_noun(const std::string& word);

// Lies on a part, and is too small to be one: "spots", "wingbars", "eyes".
bool is_marking(const std::string& word);

// The first words that deny something, or else empty.
std::string negation_in(const Words& words);

// Whether `word` is one of `list`, which has spaces between its words.
bool is_among(std::string_view list, const std::string& word);

}  // namespace zstgan::styles::english
