// Changes a style as some words say, and keeps what they do not speak of. It needs no training.
#pragma once

#include <functional>

#include "style/reader.h"

namespace zstgan::styles {

// A sentence's most typical style: the sentence encoder, then E_a with no noise.
using Describe = std::function<std::vector<float>(const std::string&)>;

struct StyleLayout {
  bool unit_styles;
  // With a segmenter, a style ends in a table with a row for each part, which starts with the part's colour.
  std::size_t parts;
  std::size_t part_size;
};

// `style` is that of the reading's class. With no class it is E_a's for the text, and changes only if it
// lacks the colour that the text gives the whole subject. `vocabulary` may be null.
std::vector<float> edit(std::span<const float> style, const Reading& reading, const StyleLayout& layout,
                        const Vocabulary* vocabulary, const Describe& describe);

}  // namespace zstgan::styles
