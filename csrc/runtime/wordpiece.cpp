#include "runtime/wordpiece.h"

#include <unicode/locid.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/icu.h"

namespace zstgan::runtime {
namespace {

using icu::UnicodeString;
using nlohmann::json;

// Calls visit(code point) for each.
template <class Visit>
void for_each_character(const UnicodeString& text, Visit visit) {
  for (int at = 0; at < text.length(); at = text.moveIndex32(at, 1)) visit(text.char32At(at));
}

// The blocks as `tokenizers` has them.
bool is_ideograph(UChar32 character) {
  constexpr std::pair<UChar32, UChar32> kBlocks[] = {
      {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},  {0x20000, 0x2A6DF},
      {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F}};
  return std::ranges::any_of(
      kBlocks, [&](auto block) { return block.first <= character && character <= block.second; });
}

// As `plain_words` in zstgan/text.py, it keeps letters, numbers and underscores. That leaves BERT no control
// character to clean away, and no other punctuation to set apart.
UnicodeString spaced_words(const std::string& sentence, bool splits_ideographs) {
  UnicodeString words;
  for_each_character(
      UnicodeString::fromUTF8(sentence).toLower(icu::Locale::getRoot()), [&](UChar32 character) {
        if (character == '_' || (splits_ideographs && is_ideograph(character) && u_isalpha(character))) {
          words.append(u' ').append(character).append(u' ');
        } else {
          words.append(U_GET_GC_MASK(character) & (U_GC_L_MASK | U_GC_N_MASK) ? character : UChar32{' '});
        }
      });
  return words;
}

UnicodeString without_accents(const UnicodeString& text) {
  UnicodeString bare;
  for_each_character(normalised(text, icu::Normalizer2::getNFDInstance), [&](UChar32 character) {
    if (u_charType(character) != U_NON_SPACING_MARK) bare.append(character);
  });
  return bare;
}

bool starts_character(char byte) { return !U8_IS_TRAIL(byte); }

[[noreturn]] void refuse_tokenizer(const std::string& name, const std::string& kind) {
  fail(ZSTGAN_UNAVAILABLE, name, " has ", kind, ", but libzstgan reads only BERT's WordPiece tokenizers. ",
       "Make the style with `zstgan-cli style`, and load its file.");
}

void check_kind(const json& tokenizer, const std::string& name) {
  for (const auto& [step, known] : {std::pair{"model", "WordPiece"},
                                    {"normalizer", "BertNormalizer"},
                                    {"pre_tokenizer", "BertPreTokenizer"}}) {
    const json& stored = tokenizer.at(step);
    if (stored.is_null()) refuse_tokenizer(name, join("no ", step));
    if (stored.at("type") != known) refuse_tokenizer(name, join("the ", step, " ", stored.at("type")));
  }
  for (const json& token : tokenizer.at("added_tokens")) {
    if (token.at("special") != true) refuse_tokenizer(name, join("the added token ", token.at("content")));
  }
}

// The two tokens round a sentence.
std::pair<std::string, std::string> frame_of(const json& processor, const std::string& name) {
  if (processor.is_null()) refuse_tokenizer(name, "no post_processor");
  const json& type = processor.at("type");
  if (type == "BertProcessing") return {processor.at("cls").at(0), processor.at("sep").at(0)};
  if (type != "TemplateProcessing") refuse_tokenizer(name, join("the post_processor ", type));
  const json& single = processor.at("single");
  if (single.size() != 3 || !single.at(1).contains("Sequence"))
    refuse_tokenizer(name, "a template of its own");
  return {single.at(0).at("SpecialToken").at("id"), single.at(2).at("SpecialToken").at("id")};
}

}  // namespace

WordPiece::WordPiece(const std::string& content, const std::string& name) try {
  const json tokenizer = json::parse(content);
  check_kind(tokenizer, name);
  const json &model = tokenizer.at("model"), &normaliser = tokenizer.at("normalizer");
  for (const auto& [piece, id] : model.at("vocab").items()) vocabulary_[piece] = id;
  continuation_ = model.at("continuing_subword_prefix");
  longest_word_ = model.at("max_input_chars_per_word");
  const auto [start, end] = frame_of(tokenizer.at("post_processor"), name);
  unknown_ = model.at("vocab").at(model.at("unk_token").get<std::string>());
  start_ = model.at("vocab").at(start);
  end_ = model.at("vocab").at(end);
  strips_accents_ = normaliser.at(normaliser.at("strip_accents").is_null() ? "lowercase" : "strip_accents");
  splits_ideographs_ = normaliser.at("handle_chinese_chars");
} catch (const json::exception& error) {
  fail(ZSTGAN_BAD_FILE, name, " is damaged: ", error.what());
}

WordPiece::Tokens WordPiece::tokenize(const std::string& sentence) const {
  const UnicodeString words = spaced_words(sentence, splits_ideographs_);
  std::string text;
  (strips_accents_ ? without_accents(words) : words).toUTF8String(text);
  Tokens tokens;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, ' ');) {
    for (const std::int64_t piece : pieces_of(word)) tokens.push_back(piece);
  }
  return tokens;
}

WordPiece::Tokens WordPiece::framed(Tokens tokens) const {
  tokens.insert(tokens.begin(), start_);
  tokens.push_back(end_);
  return tokens;
}

// Longest match first. A word that cannot be spelled in pieces is one unknown token.
WordPiece::Tokens WordPiece::pieces_of(const std::string& word) const {
  if (std::ranges::count_if(word, starts_character) > longest_word_) return {unknown_};
  Tokens pieces;
  for (std::size_t start = 0; start < word.size();) {
    const std::string prefix = start == 0 ? "" : continuation_;
    std::size_t length = word.size() - start;
    // Pieces are whole UTF-8, so one that ends inside a character is never found.
    while (length > 0 && !vocabulary_.contains(prefix + word.substr(start, length))) --length;
    if (length == 0) return {unknown_};
    pieces.push_back(vocabulary_.at(prefix + word.substr(start, length)));
    start += length;
  }
  return pieces;
}

}  // namespace zstgan::runtime
