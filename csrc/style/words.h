// Splits text into words, and says when two are forms of one. All text is UTF-8.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace zstgan::styles {

using Words = std::vector<std::string>;

// Stands among the words for a mark that ends a clause.
inline const std::string kPause = ",";

// Of text that is already folded. An apostrophe joins ("isnt"), and a hyphen parts. A hex code keeps its "#".
// In a script that has no spaces, each character is a word.
Words split_words(const std::string& text);

// Without pauses and empty words.
std::string joined(std::span<const std::string> words, std::string_view between = " ");

// Whether `word` is one of `list`, which has spaces between its words.
bool is_among(std::string_view list, const std::string& word);

inline bool is_number(const std::string& word) { return word.find_first_not_of("0123456789") == word.npos; }

// The same for "spot", "spots" and "spotted", and for "grey" and "grayish". It need not be a word.
std::string stem(std::string word);

// Whether `typed` is one slip of the keys from `word`. Short words get less leeway: "clown" is not "crown".
bool is_typo(const std::string& typed, const std::string& word);

}  // namespace zstgan::styles
