// The words of a model's training captions. zstgan/model/vocabulary.py defines the file.
#pragma once

#include <map>
#include <set>

#include "style/words.h"

namespace zstgan::styles {

// How much of each of the segmenter's parts something covers, from 0 to 1.
using Place = std::vector<float>;

class Vocabulary {
 public:
  // Of a model that has no such file.
  Vocabulary() = default;

  // `Tree` is as in engine/plan.h.
  template <class Tree>
  explicit Vocabulary(const Tree& record)
      : subject(record.at("subject").template get<std::string>()),
        example(record.at("example").template get<std::string>()),
        common(record.at("common").template get<Words>()),
        whole(record.at("whole").template get<Words>()) {
    index(record.at("rare").template get<Words>(), record.at("places").template get<Places>());
  }

  // Each takes a word in any of its forms.
  bool knows(const std::string& word) const { return known_.contains(stem(word)); }
  bool is_common(const std::string& word) const { return common_.contains(stem(word)); }
  // Empty unless it names a part.
  Place place(const std::string& word) const;
  // The first dozen of `parts`.
  Words main_parts() const {
    return {parts.begin(), parts.begin() + std::min<std::ptrdiff_t>(12, std::ssize(parts))};
  }

  std::string subject;
  std::string example;
  Words common;
  Words whole;            // the words whose colour is the whole subject's: "flower", "petals"
  Words parts;            // the words that have a place, most used first
  std::string main_part;  // "petals": what those leave, if it is most of the subject
  bool is_english = true;

 private:
  using Places = std::map<std::string, Place>;

  void index(const Words& rare, const Places& places);

  // All by stem.
  std::set<std::string> known_, common_;
  Places places_;
};

}  // namespace zstgan::styles
