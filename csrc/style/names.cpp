#include "style/names.h"

#include <string_view>

namespace zstgan::styles {
namespace {

// The underscore, the hyphen, and the white space that NFKC leaves.
constexpr std::string_view kSeparators[] = {"_",      "-",      " ",      "\t",    "\n",   "\v",
                                            "\f",     "\r",     "\x1c",   "\x1d",  "\x1e", "\x1f",
                                            "\u0085", "\u1680", "\u2028", "\u2029"};

// The length of the first of `prefixes` that `text` starts with, or 0.
std::size_t prefix_length(std::string_view text, std::span<const std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (text.starts_with(prefix)) return prefix.size();
  }
  return 0;
}

std::string with_single_spaces(std::string_view text) {
  std::string words;
  for (bool separated = false; !text.empty();) {
    const std::size_t separator = prefix_length(text, kSeparators);
    if (separator == 0) {
      if (separated && !words.empty()) words += ' ';
      words += text.front();
    }
    separated = separator > 0;
    text.remove_prefix(separated ? separator : 1);
  }
  return words;
}

// "1.5 litres" starts with a quantity, and keeps it.
std::string_view without_number(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  const std::size_t dot = name.find_first_not_of(kDigits);
  const bool numbered =
      dot != 0 && dot != name.npos && name[dot] == '.' && name.find_first_not_of(kDigits, dot + 1) == dot + 1;
  return numbered ? name.substr(dot + 1) : name;
}

}  // namespace

std::string plain_name(const std::string& name, const Fold& fold) { return with_single_spaces(fold(name)); }

std::string unnumbered_name(const std::string& name, const Fold& fold) {
  return with_single_spaces(without_number(fold(name)));
}

Names::Names(std::span<const std::string> names, Fold fold) : fold_(std::move(fold)) {
  for (const std::string& name : names) {
    if (!exact_.insert(name).second) continue;
    plain_[plain_name(name, fold_)].push_back(name);
    unnumbered_[unnumbered_name(name, fold_)].push_back(name);
  }
}

std::optional<std::string> Names::find(const std::string& typed) const {
  if (exact_.contains(typed)) return typed;
  const std::string plain = plain_name(typed, fold_), bare = unnumbered_name(typed, fold_);
  for (const auto& [index, key] : {std::pair{&plain_, &plain}, {&unnumbered_, &plain}, {&plain_, &bare}}) {
    if (const auto fitting = index->find(*key); fitting != index->end()) {
      return fitting->second.size() == 1 ? std::optional(fitting->second.front()) : std::nullopt;
    }
  }
  // Flowers-102 publishes its lotus as "lotus lotus".
  const std::string half = plain.substr(0, plain.size() / 2);
  return plain == half + ' ' + half ? find(half) : std::nullopt;
}

}  // namespace zstgan::styles
