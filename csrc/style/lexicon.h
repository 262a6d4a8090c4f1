// Says what each word or name in a sentence is to one model.
#pragma once

#include <functional>

#include "style/colours.h"
#include "style/names.h"
#include "style/vocabulary.h"

namespace zstgan::styles {

// A sentence's vector: from the pretrained encoder, at unit length, or from E_a.
using Encode = std::function<std::vector<float>(const std::string&)>;

// What a word does in a request. Each is a letter, so that reader.cpp can match a sentence by regular
// expressions.
enum Role : char {
  kFiller = 'f',     // "please"
  kDefinite = 'd',   // "the"
  kVerb = 'v',       // "make"
  kReplace = 'r',    // "swap"
  kLike = 'l',       // "like"
  kAnd = 'a',        // "and"
  kBreak = 'b',      // "with"
  kComma = ',',      // or any other pause
  kDenial = 'N',     // "without"
  kKeeping = 'K',    // "keep"
  kSide = 'S',       // "left"
  kShape = 'H',      // "tall"
  kTone = 'T',       // "pale"
  kShade = 'c',      // "navy"
  kColour = 'C',     // tones and shades together
  kMarking = 'M',    // "spots"
  kTexture = 'J',    // "ruffled"
  kWhole = 'W',      // "plumage"
  kPart = 'P',       // "wings"
  kEdge = 'E',       // "tips"
  kUnplaced = 'U',   // "eye": too small to be a part, or not on the subject
  kClass = 'X',      // "fish crow"
  kKind = 'G',       // "crow": a class's last word
  kVagueKind = 'g',  // "tulip": one that may only mean the photo's subject
  kOther = 'n',
};

struct Token {
  Role role;
  std::string typed = "";
  std::string meaning = "";  // the words that E_a knows it by
  Colour colour = {};
  Words classes = {};
};

// Whether it may name a thing, by English alone.
bool is_noun(const std::string& word);

// Empty if none is more alike than `least`, in cosine similarity.
std::string most_alike(const std::string& word, const Words& others, const Encode& embed, float least);

class Lexicon {
 public:
  Lexicon(std::span<const std::string> classes, const Fold& fold, Vocabulary vocabulary,
          const ColourList& colours);

  // `embed` finds synonyms, and may be empty. Each guess adds a sentence to `notes`.
  std::vector<Token> tag(Words words, const Encode& embed, Words& notes) const;

  const Vocabulary vocabulary;

 private:
  void add_english(const ColourList& colours);
  void add_classes(std::span<const std::string> classes, const Fold& fold);
  const Token* find(std::span<const std::string> words) const;
  std::string meant_by(const std::string& word, const Encode& embed) const;

  std::map<std::string, Token> entries_;  // by stems
  Words spellings_;                       // what a typo may stand for
};

}  // namespace zstgan::styles
