// What a model's training captions taught it of words. zstgan/model/vocabulary.py defines the file.
#pragma once

#include <array>
#include <map>
#include <set>

#include "style/words.h"

namespace zstgan::styles {

constexpr std::size_t kColourSize = 3;

class Vocabulary {
 public:
  using Paints = std::map<std::string, std::array<double, kColourSize>>;

  // `Tree` is as in engine/plan.h.
  template <class Tree>
  explicit Vocabulary(const Tree& record)
      : subject(record.at("subject").template get<std::string>()),
        example(record.at("example").template get<std::string>()),
        common(record.at("common").template get<Words>()),
        paints(record.at("paints").template get<Paints>()) {
    index(record.at("rare").template get<Words>(), record.at("whole").template get<Words>(),
          record.at("places").template get<Places>());
  }

  // Each takes a word in any of its forms.
  bool knows(const std::string& word) const { return known_.contains(stem(word)); }
  bool is_common(const std::string& word) const { return common_.contains(stem(word)); }
  // Whether its colour is that of the whole subject: "flower", "petals".
  bool is_whole(const std::string& word) const { return whole_.contains(stem(word)); }
  // How much of each of the segmenter's parts it names, or else empty.
  std::span<const float> place(const std::string& word) const;

  bool is_english() const { return is_english_; }

  std::string subject;
  std::string example;
  Words common;
  Paints paints;

 private:
  using Places = std::map<std::string, std::vector<float>>;

  void index(const Words& rare, const Words& whole, const Places& places);

  // All by stem.
  std::set<std::string> known_;
  std::set<std::string> common_;
  std::set<std::string> whole_;
  Places places_;
  bool is_english_ = false;
};

}  // namespace zstgan::styles
