// The segmenter's parts: their names, and their colours in a style.
#pragma once

#include "style/colours.h"
#include "style/names.h"
#include "style/vocabulary.h"

namespace zstgan::styles {

// The dozen that the captions use most, or else the numbers from 1 to `parts`.
Words part_names(const Vocabulary& vocabulary, std::size_t parts);

// A weight from 0 to 1 for each of the `parts`: the most that any of `names` gives it. A name is a number, or
// any form of a word that the captions use for a part. Another throws std::invalid_argument.
Place part_weights(const Vocabulary& vocabulary, std::size_t parts, std::span<const std::string> names,
                   const Fold& fold);

// With a segmenter, a style starts with the subject's mean colour, and ends in a row for each part that
// starts with that part's. E_v (zstgan/nets/visual.py) makes each by an affine map, which this reads from its
// weights.
class PartColours {
 public:
  // Of a model with no segmenter.
  PartColours() = default;
  // `tensors` are by torch's names. Any that is missing or of the wrong size throws std::invalid_argument.
  PartColours(const std::map<std::string, std::span<const float>>& tensors, std::size_t parts,
              std::size_t part_size);

  std::size_t size() const { return rows_.size(); }
  std::vector<Colour> read(const std::valarray<double>& style) const;
  void write(std::span<const Colour> colours, std::valarray<double>& style) const;

 private:
  // Three values of a style: gain * x + offset.
  struct Row {
    std::slice place;
    Colour gain, offset;
  };

  Row pixel_, mean_;
  std::vector<Row> rows_;
};

}  // namespace zstgan::styles
