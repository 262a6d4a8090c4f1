#include "style/colours.h"

#include <algorithm>
#include <limits>
#include <stdexcept>

namespace zstgan::styles {
namespace {

// As photos show them, in the order of basic_colours(). A screen's pure yellow looks green on a petal.
constexpr const char* kBasicCodes[] = {"#c8161e", "#e67819", "#f2cd1c", "#46962d", "#2d55cd", "#7d37af",
                                       "#eb78b4", "#fafafa", "#0e0e0e", "#734b2d", "#828284"};
// Names that the list lacks, and the nearest that it has.
constexpr std::pair<const char*, const char*> kAliases[] = {
    {"albino snow snowy", "white"}, {"ebony jet", "black"}, {"vermilion", "vermillion"},
    {"blond blonde", "pale gold"},  {"rosy", "rose"},       {"creamy pearl", "cream"},
    {"rusty rufous", "rust"},       {"tawny", "tan"},       {"silvery ashen", "silver"}};

}  // namespace

std::optional<Colour> from_hex(const std::string& code) {
  if ((code.size() != 4 && code.size() != 7) || code[0] != '#') return {};
  if (code.find_first_not_of("0123456789abcdef", 1) != code.npos) return {};
  const std::size_t digits = code.size() / 3;
  Colour colour(3);
  for (std::size_t channel = 0; channel < 3; ++channel) {
    colour[channel] =
        std::stoi(code.substr(1 + channel * digits, digits), nullptr, 16) * (digits == 1 ? 17 : 1);
  }
  return colour;
}

const Words& basic_colours() {
  static const Words colours = split_words("red orange yellow green blue purple pink white black brown grey");
  return colours;
}

Colour toned(const Colour& colour, const std::string& tone) {
  if (is_among("pale paler light lighter pastel soft", tone)) return colour + 0.45 * (255.0 - colour);
  return colour * (is_among("dark darker", tone) ? 0.55 : tone == "deep" ? 0.75 : 1.0);
}

Words in_basic_terms(const Colour& colour) {
  Words nearest;
  double least = std::numeric_limits<double>::max();
  for (std::size_t at = 0; at < basic_colours().size(); ++at) {
    const std::string& name = basic_colours()[at];
    for (const char* tone : {"", "light", "dark"}) {
      Colour gap = colour - toned(*from_hex(kBasicCodes[at]), tone);
      gap -= 0.6 * gap.sum() / 3;  // A name tells the hue more than the lightness.
      const double distance = (gap * gap).sum();
      if (distance >= least || (*tone && is_among("white black", name))) continue;
      least = distance;
      nearest = {tone, name};
    }
  }
  return nearest;
}

std::vector<std::pair<std::string, Colour>> named_colours(ColourList list) {
  std::vector<std::pair<std::string, Colour>> named;
  const auto add = [&](const std::string& name, const std::string& code) {
    if (!from_hex(code)) throw std::invalid_argument("The colour '" + name + "' has no hex code.");
    named.emplace_back(name, *from_hex(code));
  };
  for (const auto& [name, code] : list) add(name, code);
  for (const char* const* code = kBasicCodes; const std::string& name : basic_colours()) {
    add(name, list[name] = *code++);
  }
  for (const auto& [aliases, name] : kAliases) {
    for (const std::string& alias : list.contains(name) ? split_words(aliases) : Words())
      add(alias, list.at(name));
  }
  return named;
}

}  // namespace zstgan::styles
