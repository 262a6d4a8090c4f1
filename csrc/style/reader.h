// Reads a typed sentence: which class it names, what it says of looks, or why it cannot be drawn.
#pragma once

#include "style/mentions.h"

namespace zstgan::styles {

struct Reading {
  std::optional<std::string> name;  // of a class
  // With no class, the sentence for E_a. With one, how it is to change, which may be empty: see edit.h.
  std::string text;
  std::string notes;  // sentences on what was guessed or left out, each followed by a space
};

class Reader {
 public:
  // A model that takes sentences but has no vocabulary refuses only negation, and looks for no class.
  Reader(std::span<const std::string> classes, Fold fold, bool takes_sentences,
         std::optional<Vocabulary> vocabulary);

  // `name` is a class that was given beside the sentence. A refusal throws std::invalid_argument.
  Reading read(const std::string& sentence, const std::optional<std::string>& name = {}) const;

  const Vocabulary* vocabulary() const { return vocabulary_ ? &*vocabulary_ : nullptr; }

 private:
  Words respelled(const Words& typed, Reading& reading) const;
  Words without_classes(const Words& words, Reading& reading) const;
  Words in_known_colours(const Words& words, bool is_painted) const;
  void check_subject(const Words& words) const;
  Words without_unknown(const Words& words, Reading& reading) const;
  [[noreturn]] void refuse(const std::string& cause) const;

  Fold fold_;
  bool takes_sentences_;
  std::optional<Vocabulary> vocabulary_;
  Names names_;
  Mentions mentions_;
};

}  // namespace zstgan::styles
