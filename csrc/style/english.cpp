#include "style/english.h"

#include <algorithm>
#include <ranges>

namespace zstgan::styles::english {
namespace {

constexpr std::pair<const char*, std::string_view> kShades[] = {
    {"red", "scarlet vermilion vermillion ruby cherry"},
    {"deep red", "crimson carmine"},
    {"dark red", "maroon burgundy wine claret"},
    {"orange", "amber tangerine apricot"},
    {"pink orange", "coral salmon peach"},
    {"yellow", "gold golden lemon canary saffron mustard blond blonde"},
    {"green", "emerald lime mint jade olive chartreuse"},
    {"blue green", "teal turquoise aquamarine"},
    {"blue", "azure cobalt sapphire cerulean ultramarine"},
    {"light blue", "cyan aqua"},
    {"dark blue", "navy indigo"},
    {"purple", "violet plum amethyst"},
    {"light purple", "lavender lilac mauve periwinkle"},
    {"pink", "rose rosy blush"},
    {"bright pink", "magenta fuchsia cerise"},
    {"white", "ivory cream creamy snowy pearl albino"},
    {"black", "ebony charcoal"},
    {"brown", "chocolate chestnut bronze umber sepia mahogany"},
    {"red brown", "rust rusty russet rufous copper auburn cinnamon"},
    {"light brown", "tan beige buff khaki tawny fawn ochre ocher taupe"},
    {"grey", "silver silvery slate ashen"},
};

constexpr std::string_view kTones =
    "pale light dark deep bright vivid vibrant dull hot pastel neon rich "
    "soft pure intense muted dusty brilliant paler lighter darker brighter";

constexpr std::string_view kGrammar =
    ", a an the this that these those it its they them their he his she her i im id me my we our you your "
    "is are was were be been being has have having had do does can could would will should may of in on at "
    "to "
    "into onto from by for with within over under around near along across through throughout toward towards "
    "between up down out off as like than and or but also while which who whose what where when there here "
    "then so too very quite rather really slightly somewhat mostly mainly entirely completely fully all both "
    "each any some more most much many lot lots bit only just nothing such other same except ish";
constexpr std::string_view kRequests =
    "please thanks thank make makes made turn turned change paint painted draw redraw give show put add want "
    "need let lets get become look looks looking recolor recolour now instead photo picture image version "
    "style kind sort type thing something one shape shaped color colour colors colours colored coloured "
    "coloring colouring hue hued shade shades tone tones tint tinted beautiful pretty lovely nice gorgeous "
    "stunning cute wonderful amazing elegant majestic typical ordinary realistic";

constexpr std::string_view kNegations =
    "no not non never neither nor none without sans lack lacks lacking minus excluding devoid less fewer "
    "remove removed avoid rid cannot cant isnt arent wasnt werent hasnt havent dont doesnt wont shouldnt";

bool ends_with_any(const std::string& word, std::initializer_list<std::string_view> endings,
                   std::size_t least) {
  return std::ranges::any_of(endings, [&](std::string_view ending) {
    return word.ends_with(ending) && word.size() >= least + ending.size();
  });
}

}  // namespace

bool is_among(std::string_view list, const std::string& word) {
  for (const auto& each : std::views::split(list, ' ')) {
    if (std::ranges::equal(each, word)) return true;
  }
  return false;
}

const Words& basic_colours() {
  static const Words colours = split_words("red orange yellow green blue purple pink white black brown grey");
  return colours;
}

Words in_basic_colours(const std::string& word) {
  const std::string root = stem(word);
  for (const std::string& colour : basic_colours()) {
    if (root == stem(colour)) return {colour};
  }
  for (const auto& [basic, shades] : kShades) {
    if (is_among(shades, word)) return split_words(basic);
  }
  return {};
}

bool is_tone(const std::string& word) { return is_among(kTones, word); }

double lightening(const std::string& tone) {
  if (is_among("pale paler light lighter pastel soft", tone)) return 0.45;
  return is_among("dark darker", tone) ? -0.45 : tone == "deep" ? -0.25 : 0;
}

bool is_filler(const std::string& word) { return is_among(kGrammar, word) || is_among(kRequests, word); }

bool is_adjective(const std::string& word) {
  return is_tone(word) || is_among("big large small little tiny huge long short thin thick wide", word) ||
         ends_with_any(word, {"ed", "ous", "ful", "ish", "ent", "ic", "ing", "ive"}, 4) ||
         ends_with_any(word, {"ffy", "ssy", "zzy", "illy", "ty", "ky", "ny", "vy", "xy", "ery"}, 2);
}

bool is_noun(const std::string& word) {
  return !is_filler(word) && !is_colour(word) && !is_adjective(word) && !is_number(word);
}

bool is_marking(const std::string& word) {
  return ends_with_any(stem(word),
                       {"spot",    "dot",    "speck", "speckl", "freckl",    "fleck", "strip", "streak",
                        "line",    "vein",   "bar",   "band",   "ring",      "patch", "mark",  "marking",
                        "pattern", "accent", "edge",  "tip",    "highlight", "eye"},
                       0);
}

std::string negation_in(const Words& words) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string &word = words[at], before = at > 0 ? words[at - 1] : "";
    if (is_among(kNegations, word)) return word;
    if (word.ends_with("less") && word.size() > 6 && !is_among("flawless seamless regardless", word)) {
      return word;
    }
    if (word.starts_with("un") && (is_marking(word.substr(2)) && word.ends_with("ed"))) return word;
    // "Black except for its belly" denies nothing, but "any colour except red" does.
    const bool after_any =
        is_among("anything everything", before) || (at > 1 && is_among("any every", words[at - 2]));
    if ((is_among("but except", word) && after_any) || (word == "free" && is_marking(before)) ||
        is_among("other_than rather_than instead_of free_of free_from", before + "_" + word)) {
      return before + " " + word;
    }
  }
  return {};
}

}  // namespace zstgan::styles::english
