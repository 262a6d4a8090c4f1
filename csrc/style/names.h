// Matches the names of classes, attributes and columns as people type them. All text is UTF-8.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace zstgan::styles {

// Unicode's NFKC and then its case folding, from whichever library the caller has.
using Fold = std::function<std::string(const std::string&)>;

// Without what people vary freely: case, Unicode form, and the marks between words.
std::string plain_name(const std::string& name, const Fold& fold);

// Nor a leading number such as "001.".
std::string unnumbered_name(const std::string& name, const Fold& fold);

// Known names. "black footed albatross" finds "001.Black_footed_Albatross".
class Names {
 public:
  Names(std::span<const std::string> names, Fold fold);

  // None if no name fits, or if several fit equally well.
  std::optional<std::string> find(const std::string& typed) const;

 private:
  using Index = std::map<std::string, std::vector<std::string>>;

  Fold fold_;
  std::set<std::string> exact_;
  Index plain_;
  Index unnumbered_;
};

}  // namespace zstgan::styles
