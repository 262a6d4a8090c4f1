// Changes a style as a sentence says, and keeps what it does not speak of. It needs no training.
#pragma once

#include "style/parts.h"
#include "style/reader.h"

namespace zstgan::styles {

// `style` is that of the reading's class, or else E_a's for its text, or with no text zeros. `describe` gives
// a sentence's most typical style: the sentence encoder, then E_a with no noise.
std::vector<float> edit(std::span<const float> style, const Reading& reading, const Vocabulary& vocabulary,
                        const PartColours& table, bool unit_styles, const Encode& describe);

}  // namespace zstgan::styles
