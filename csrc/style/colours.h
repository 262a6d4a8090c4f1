// Colours by name.
#pragma once

#include <map>
#include <optional>
#include <valarray>

#include "style/words.h"

namespace zstgan::styles {

// sRGB, from 0 to 255.
using Colour = std::valarray<double>;
// From "dusty rose" to "#c0737a".
using ColourList = std::map<std::string, std::string>;

// The basic colour terms (Berlin and Kay, 1969).
const Words& basic_colours();

// Lighter or darker, as "pale" or "deep" says.
Colour toned(const Colour& colour, const std::string& tone);

// The nearest basic term, after a tone if it needs one: "dark red".
Words in_basic_terms(const Colour& colour);

// Of "#800020" or "#f80", in lower case.
std::optional<Colour> from_hex(const std::string& code);

// The list's colours and then the basic terms, which need no list. A bad code throws std::invalid_argument.
std::vector<std::pair<std::string, Colour>> named_colours(ColourList list);

}  // namespace zstgan::styles
