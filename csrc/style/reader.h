// Reads a typed sentence: draws what it understands, says what that is, and refuses only if it is nothing.
#pragma once

#include "style/lexicon.h"

namespace zstgan::styles {

// Of "a spotted blue cardinal with a red head".
struct Reading {
  std::optional<std::string> name;  // Cardinal
  std::string text;                 // the sentence in words that E_a knows; empty if there is no E_a
  std::vector<Token> colours;       // blue
  bool is_everywhere = false;       // whether they replace every colour, and not only the main one
  std::vector<Token> parts;         // head, in red
  Words patterns;                   // spotted
  std::optional<float> keep;        // 1 if it gives only colours, and the model has a segmenter
  Words drawn, guesses, left_out;

  // Those last three in one line, for the user.
  std::string summary() const;
  bool is_exact() const { return guesses.empty() && left_out.empty(); }
  void leave_out(const std::string& words, Role cause);
};

class Reader {
 public:
  // With no vocabulary, a model that takes sentences gives E_a every word, and looks for no class.
  Reader(std::span<const std::string> classes, const Fold& fold, const Vocabulary& vocabulary,
         const ColourList& colours, bool takes_sentences, bool has_parts);

  // `name` is a class that was given beside the sentence. `embed` is the pretrained encoder, and is called
  // only for words that no rule knows. A refusal throws std::invalid_argument.
  Reading read(const std::string& sentence, const std::optional<std::string>& name,
               const Encode& embed) const;

  const Vocabulary& vocabulary() const { return lexicon_.vocabulary; }

 private:
  std::vector<Token> parse(Words words, const Encode& embed, Reading& reading) const;
  std::optional<Role> obstacle(std::span<const Token> phrase, bool has_sides, const Reading& reading) const;
  void follow(std::span<const Token> phrase, bool has_sides, Reading& reading) const;

  Fold fold_;
  bool takes_sentences_, has_parts_, reads_any_word_;
  Names names_;
  Lexicon lexicon_;
};

}  // namespace zstgan::styles
