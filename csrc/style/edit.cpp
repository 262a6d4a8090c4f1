#include "style/edit.h"

#include <algorithm>
#include <stdexcept>

#include "style/unit_power.h"

namespace zstgan::styles {
namespace {

using Vector = std::valarray<double>;
using Describe = std::function<Vector(const Words&)>;

constexpr char kMisfit[] = "The model is damaged: its vocabulary, parts and styles do not fit each other.";

// How much a class follows a new colour's style, beside its parts' colours. All of it would bring along the
// texture that is typical of that colour.
constexpr double kFollowing = 0.5;
// In sRGB: a part is in the main colour up to the first distance from it, and not from the second.
constexpr double kSameColour = 75, kOtherColour = 115;
// A part's mean colour leaves this much room for its shading.
constexpr double kHeadroom = 10;
constexpr double kFurtherShare = 0.4;  // of the parts, for the colours after the first

double dot(const Vector& one, const Vector& other) { return (one * other).sum(); }

// Moves a class by what the words do to a description of the subject in the class's colour.
void follow_words(Vector& style, const Reading& reading, const Vocabulary& vocabulary, double following,
                  const Describe& describe) {
  if (!vocabulary.is_english) {  // Its colours are unknown.
    style = (style + describe({reading.text})) / 2.0;
    return;
  }
  const auto plain = [&](const std::string& colour) { return describe({colour, vocabulary.subject}); };
  const std::string own = std::ranges::max(basic_colours(), {}, [&](const std::string& colour) {
    const Vector described = plain(colour);
    return dot(style, described) / std::sqrt(dot(described, described));
  });
  Words colours;
  for (const Token& colour : reading.colours) colours.push_back(colour.meaning);
  const std::string colour = colours.empty() ? own : joined(colours, " and ");
  style += following * (plain(colour) - plain(own));
  if (reading.patterns.empty()) return;
  style += describe({colour, vocabulary.subject, "with", joined(reading.patterns, " and ")}) - plain(colour);
}

Colour median_of(std::vector<Colour> colours) {
  Colour median(3);
  for (std::size_t channel = 0; channel < 3; ++channel) {
    std::ranges::sort(colours, {}, [&](const Colour& colour) { return colour[channel]; });
    median[channel] = colours[colours.size() / 2][channel];
  }
  return median;
}

Colour with_headroom(const Colour& colour) {
  return colour.apply([](double level) { return std::clamp(level, kHeadroom, 255 - kHeadroom); });
}

// Unless the reading says everywhere, only the parts in the main colour change: a sunflower keeps its centre.
// Further colours go to the parts that lean most towards the last.
void paint_whole(std::vector<Colour>& parts, const Reading& reading) {
  const Colour main = median_of(parts), &first = reading.colours.front().colour,
               &last = reading.colours.back().colour;
  // E_a's own shades look more natural, where it has the colour at all. No caption has a black flower.
  const bool is_shown =
      reading.colours.size() == 1 && reading.colours[0].typed == in_basic_terms(main).back();
  if (is_shown && !reading.name && !reading.is_everywhere) return;
  Vector leaning(parts.size());
  for (std::size_t part = 0; part < parts.size(); ++part) leaning[part] = dot(parts[part], last - first);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const auto ahead = std::ranges::count_if(leaning, [&](double other) { return other > leaning[part]; });
    const double further = std::max(1 - ahead / (kFurtherShare * parts.size()), 0.0);
    Colour paint = reading.colours[std::ceil(further * (reading.colours.size() - 1))].colour;
    const Colour offset = parts[part] - main;
    double share = 1;
    if (!reading.is_everywhere) {
      share = std::clamp((kOtherColour - std::sqrt(dot(offset, offset))) / (kOtherColour - kSameColour), 0.0,
                         1.0);
      paint *= std::min((parts[part].sum() + 1) / (main.sum() + 1), 1.0);  // A darker part stays so.
    }
    parts[part] += share * (with_headroom(paint) - parts[part]);
  }
}

// The parts that E_a lightens most for white edges.
Place edges_of(const Vocabulary& vocabulary, const PartColours& table, const Describe& describe) {
  const auto edged = [&](const char* colour) {
    return table.read(describe({"purple", vocabulary.subject, "with", colour, "edges"}));
  };
  std::vector<Colour> gains = edged("white");
  std::ranges::transform(gains, edged("purple"), gains.begin(),
                         [](auto& a, auto& b) { return Colour(a - b); });
  const double usual = median_of(gains).sum(), most = std::ranges::max(gains, {}, &Colour::sum).sum();
  Place place;
  for (const Colour& gain : gains) {
    place.push_back(
        static_cast<float>(std::clamp(2 * (gain.sum() - usual) / (most - usual + 1e-9) - 0.2, 0.0, 1.0)));
  }
  return place;
}

}  // namespace

std::vector<float> edit(std::span<const float> start, const Reading& reading, const Vocabulary& vocabulary,
                        const PartColours& table, bool unit_styles, const Encode& encode) {
  const auto levelled = [&](std::vector<float> values) {
    if (values.size() != start.size()) throw std::invalid_argument(kMisfit);
    if (unit_styles) scale_to_unit_power(values);
    Vector vector(values.size());
    std::ranges::copy(values, std::begin(vector));
    return vector;
  };
  const Describe describe = [&](const Words& words) { return levelled(encode(joined(words))); };
  const bool has_colours = !reading.colours.empty() || !reading.parts.empty();
  const bool moves_class = reading.name && (!reading.colours.empty() || !reading.patterns.empty());
  if (!moves_class && !(has_colours && table.size() > 0)) return {start.begin(), start.end()};

  Vector style = levelled({start.begin(), start.end()});
  std::vector<Colour> parts = table.read(style);  // E_a would spread a pattern's colour over them all.
  if (moves_class && (parts.empty() || !reading.text.empty())) {
    follow_words(style, reading, vocabulary, parts.empty() ? 1 : kFollowing, describe);
  }
  if (!parts.empty()) {
    if (!reading.colours.empty()) paint_whole(parts, reading);
    for (const Token& said : reading.parts) {
      const Place place =
          said.role == kEdge ? edges_of(vocabulary, table, describe) : vocabulary.place(said.typed);
      if (place.size() != parts.size()) throw std::invalid_argument(kMisfit);
      for (std::size_t part = 0; part < parts.size(); ++part) {
        parts[part] += double{place[part]} * (with_headroom(said.colour) - parts[part]);
      }
    }
    table.write(parts, style);
  }
  return {std::begin(style), std::end(style)};
}

}  // namespace zstgan::styles
