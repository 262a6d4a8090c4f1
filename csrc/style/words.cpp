#include "style/words.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <map>
#include <ranges>

namespace zstgan::styles {
namespace {

using Block = std::pair<char32_t, char32_t>;

// Spaces, punctuation, symbols and emoji. Python and ICU are not asked, since their Unicode versions differ.
constexpr Block kMarks[] = {{0, '/'},         {':', '@'},       {'[', '`'},        {'{', 0xBF},
                            {0xD7, 0xD7},     {0xF7, 0xF7},     {0x60C, 0x61F},    {0x964, 0x965},
                            {0x2000, 0x2BFF}, {0x3000, 0x3004}, {0x3008, 0x303F},  {0xD800, 0xF8FF},
                            {0xFE00, 0xFE6F}, {0xFEFF, 0xFFFF}, {0x1F000, 0x1FAFF}};
// Thai, Lao, Burmese, Khmer, kana and ideographs.
constexpr Block kUnspaced[] = {{0xE00, 0xEFF},   {0x1000, 0x109F}, {0x1780, 0x17FF},
                               {0x3040, 0x30FF}, {0x3400, 0x9FFF}, {0x20000, 0x3FFFF}};

bool is_in(std::span<const Block> blocks, char32_t character) {
  return std::ranges::any_of(
      blocks, [&](Block block) { return block.first <= character && character <= block.second; });
}

// The first character and its length. A byte that is not UTF-8 reads as a space.
std::pair<char32_t, std::size_t> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return {lead, 1};
  if (length == 1 || length > 4 || length > text.size()) return {' ', 1};
  char32_t character = lead & (0x7F >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return {' ', 1};
    character = character << 6 | (byte & 0x3F);
  }
  return {character, length};
}

// If at least `least` letters stay.
bool replace_ending(std::string& word, std::string_view ending, std::string_view with,
                    std::size_t least = 3) {
  if (!word.ends_with(ending) || word.size() < least + ending.size()) return false;
  word.replace(word.size() - ending.size(), ending.size(), with);
  return true;
}

}  // namespace

Words split_words(const std::string& text) {
  Words words;
  bool in_word = false;
  for (std::string_view rest = text; !rest.empty();) {
    const auto [character, length] = first_character(rest);
    const std::string_view bytes = rest.substr(0, length);
    rest.remove_prefix(length);
    if (character == '\'' || character == U'’') continue;
    if (character == '#' && !rest.empty() && std::isxdigit(static_cast<unsigned char>(rest.front()))) {
      in_word = false;
    } else if (is_in(kMarks, character)) {
      if (std::u32string_view(U",;:.!?").find(character) != rest.npos) words.push_back(kPause);
      in_word = false;
      continue;
    }
    const bool alone = is_in(kUnspaced, character);
    if (alone || !in_word) words.emplace_back();
    words.back() += bytes;
    in_word = !alone;
  }
  return words;
}

std::string joined(std::span<const std::string> words, std::string_view between) {
  std::string text;
  for (const std::string& word : words) {
    if (!word.empty() && word != kPause) text.append(text.empty() ? "" : between).append(word);
  }
  return text;
}

bool is_among(std::string_view list, const std::string& word) {
  return std::ranges::any_of(std::views::split(list, ' '),
                             [&](auto each) { return std::ranges::equal(each, word); });
}

std::string stem(std::string word) {
  if (word == "leaves") return "leaf";
  if (replace_ending(word, "ed", "") || replace_ending(word, "ish", "")) {
    if (word.back() == word[word.size() - 2] && word.back() != 'l') word.pop_back();
  } else {
    replace_ending(word, "s", "");
  }
  if (replace_ending(word, "e", "", 4)) replace_ending(word, "s", "");
  replace_ending(word, "y", "i");
  static const std::map<std::string, std::string> respelt = {
      {"grai", "grei"}, {"centr", "center"}, {"blu", "blue"}, {"colour", "color"}};
  return respelt.contains(word) ? respelt.at(word) : word;
}

bool is_typo(const std::string& typed, const std::string& word) {
  const auto [in_typed, in_word] = std::ranges::mismatch(typed, word);
  const std::string_view one(in_typed, typed.end()), other(in_word, word.end());
  if (typed.size() < 4 || in_typed == typed.begin() || one == other) return false;
  if (one.size() != other.size()) {
    const bool longer = one.size() > other.size();
    return typed.size() >= 5 && (longer ? one.substr(1) == other : other.substr(1) == one);
  }
  if (one.substr(1) == other.substr(1)) return typed.size() >= 7;
  return one[0] == other[1] && one[1] == other[0] && one.substr(2) == other.substr(2);
}

}  // namespace zstgan::styles
