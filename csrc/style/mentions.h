// Finds the classes that a sentence names.
#pragma once

#include <optional>

#include "style/names.h"
#include "style/vocabulary.h"

namespace zstgan::styles {

struct Mention {
  std::string name;
  std::size_t length;  // in words
  bool in_full;        // or only by its last word: "puffin" for "Horned_Puffin"
};

class Mentions {
 public:
  // With a `vocabulary`, a last word names the one class that ends in it, unless captions use it too.
  Mentions(std::span<const std::string> classes, const Fold& fold, const Vocabulary* vocabulary);

  // The longest name that `words` start with, in the singular or the plural.
  std::optional<Mention> starting(std::span<const std::string> words) const;

  // The classes that have this word in their names.
  std::vector<std::string> holding(const std::string& word) const;

  // Of all the names.
  const Words& words() const { return words_; }

 private:
  using Index = std::map<std::string, std::vector<std::string>>;

  Index by_name_;
  Index by_last_word_;
  Index by_word_;
  Words words_;
};

}  // namespace zstgan::styles
