// BERT's tokenizer (Devlin et al., 2019), from a tokenizer.json. It gives the tokens that zstgan/text.py gets
// from the `tokenizers` library.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace zstgan::runtime {

class WordPiece {
 public:
  using Tokens = std::vector<std::int64_t>;

  // `name` is for the message if the content is damaged, or a tokenizer of another kind.
  WordPiece(const std::string& content, const std::string& name);

  // Those of the sentence's words alone, in lower case. It is UTF-8.
  Tokens tokenize(const std::string& sentence) const;
  // Between the tokens that mark a sentence's start and end.
  Tokens framed(Tokens tokens) const;

 private:
  Tokens pieces_of(const std::string& word) const;

  std::unordered_map<std::string, std::int64_t> vocabulary_;
  std::string continuation_;  // the prefix of a piece that does not start its word
  std::int64_t unknown_, start_, end_;
  std::int64_t longest_word_;  // in characters
  bool strips_accents_;
  bool splits_ideographs_;
};

}  // namespace zstgan::runtime
