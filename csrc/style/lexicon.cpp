#include "style/lexicon.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace zstgan::styles {
namespace {

constexpr std::size_t kLongestName = 8;  // in words
constexpr float kSynonymFrom = 0.66f;

// The little English that holds for any kind of subject, in any of its forms.
constexpr std::pair<Role, std::string_view> kEnglish[] = {
    {kFiller,
     "a an that those it they them their he his she her i im id me we our you your is are was were be been "
     "do can could will would should of in on at to into by for over under along across through throughout "
     "between near within around as or also which who then so too very quite rather really slightly mostly "
     "mainly entirely completely all both each any some more most much many lot bit only just nothing ish "
     "please thank draw show put add want need let get go try become look looking now instead photo picture "
     "image version style kind thing something one color hue shade tone tint hint touch beautiful pretty "
     "lovely nice gorgeous"},
    {kDefinite, "the this these my its from"},
    {kVerb, "make turn change paint give recolor recolour"},
    {kReplace, "replace swap"},
    {kLike, "like"},
    {kAnd, "and"},
    {kBreak, "with but has have having while except"},
    {kDenial,
     "no not non never neither nor without lacking minus than less fewer remove avoid rid cannot cant isnt "
     "arent dont doesnt spotless unspotted instead-of anything-but anything-except any-color-but "
     "any-color-except"},
    {kKeeping, "keep keeping leave leaving"},
    {kSide, "left right leftmost rightmost second"},
    {kShape,
     "shape size big bigger large larger huge small smaller little tiny tall long longer short shorter thin "
     "thick wide fat round pointed pointy curved hooked"},
    {kTone, "pale paler light lighter pastel soft dark darker deep bright brighter vivid vibrant rich pure"},
    {kMarking,
     "spot spotty dot polka speck speckle freckle fleck blotch mottled stripe stripy streak streaky line "
     "vein bar wingbar band ring patch marking pattern multi multicolored variegated"},
    {kWhole, "body plumage feather fur coat plant"},
    {kEdge, "edge edging tip rim border margin outline"},
    {kUnplaced, "eye eyering beak bill pollen leaf stem branch background"},
};

std::string key_of(Words words) {
  std::ranges::transform(words, words.begin(), stem);
  return joined(words);
}

const std::map<std::string, Role>& english() {
  static const auto roles = [] {
    std::map<std::string, Role> all;
    for (const auto& [role, list] : kEnglish) {
      for (const auto& word : std::views::split(list, ' '))
        all[key_of(split_words({word.begin(), word.end()}))] = role;
    }
    return all;
  }();
  return roles;
}

bool is_adjective(const std::string& word) {
  static const Words endings = split_words("ed ous ful ent ic ing ive ffy ssy zzy illy ty ky ny vy xy ery");
  return word.size() > 4 &&
         std::ranges::any_of(endings, [&](auto& ending) { return word.ends_with(ending); });
}

}  // namespace

bool is_noun(const std::string& word) { return !english().contains(stem(word)) && !is_adjective(word); }

std::string most_alike(const std::string& word, const Words& others, const Encode& embed, float least) {
  const std::vector<float> own = embed(word);
  std::string best;
  for (const std::string& other : others) {
    const float likeness = std::inner_product(own.begin(), own.end(), embed(other).begin(), 0.f);
    if (likeness > least) std::tie(least, best) = std::pair(likeness, other);
  }
  return best;
}

Lexicon::Lexicon(std::span<const std::string> classes, const Fold& fold, Vocabulary words,
                 const ColourList& colours)
    : vocabulary(std::move(words)), spellings_(basic_colours()) {
  if (vocabulary.is_english) add_english(colours);
  add_classes(classes, fold);
  spellings_.insert(spellings_.end(), vocabulary.common.begin(), vocabulary.common.end());
}

// Later entries replace earlier ones.
void Lexicon::add_english(const ColourList& colours) {
  for (const auto& word : vocabulary.common | std::views::filter(is_adjective))
    entries_[stem(word)] = {kTexture};
  for (const auto& word : vocabulary.parts) entries_[stem(word)] = {kPart};
  for (const auto& word : vocabulary.whole | std::views::filter(is_noun)) entries_[stem(word)] = {kWhole};
  auto named = named_colours(colours);  // The shortest last, since "tealish" has the key of "teal".
  std::ranges::stable_sort(named, std::greater(), [](const auto& one) { return one.first.size(); });
  for (const auto& [name, colour] : named) entries_[key_of(split_words(name))] = {kShade, "", "", colour};
  for (const auto& [key, role] : english()) {
    entries_[key] = {role == kEdge && vocabulary.main_part.empty() ? kMarking : role};
  }
}

void Lexicon::add_classes(std::span<const std::string> classes, const Fold& fold) {
  // A class called "5" or "dark red" would be found in sentences that do not mean it.
  const auto describes = [](const std::string& word) {
    return is_number(word) || english().contains(stem(word)) || std::ranges::count(basic_colours(), word) > 0;
  };
  const auto add = [&](const std::string& key, Role role, const std::string& name) -> Token& {
    Token& entry = entries_[key];
    if (entry.role == kShade) entries_[key + " color"] = entry;  // "rose-coloured"
    if (entry.classes.empty() || (role == kClass && entry.role != kClass)) entry = {role};
    if (role == kClass || entry.role != kClass) entry.classes.push_back(name);
    return entry;
  };
  for (const std::string& name : classes) {
    const Words words = split_words(unnumbered_name(name, fold));
    if (std::ranges::all_of(words, describes)) continue;
    spellings_.insert(spellings_.end(), words.begin(), words.end());
    add(key_of(words), kClass, name);
    add(stem(joined(words, "")), kClass, name);  // "waterlily"
    const std::string& last = words.back();
    if (describes(last) || stem(last) == stem(vocabulary.subject) || !vocabulary.place(last).empty())
      continue;
    Token& kind = add(stem(last), kKind, name);
    const bool is_vague = kind.classes.size() > 1 ? vocabulary.is_common(last) : vocabulary.knows(last);
    if (kind.role != kClass) kind.role = is_vague ? kVagueKind : kKind;
  }
}

const Token* Lexicon::find(std::span<const std::string> words) const {
  if (std::ranges::count(words, kPause) > 0) return nullptr;
  if (const auto found = entries_.find(key_of({words.begin(), words.end()})); found != entries_.end())
    return &found->second;
  // A sun flower is a sunflower, but a black bird is no blackbird.
  const auto found = entries_.find(stem(joined(words, "")));
  return found != entries_.end() && found->second.role == kClass && !find(words.first(1)) ? &found->second
                                                                                          : nullptr;
}

// For a word with no entry: what it is a typo or a synonym of, or else empty.
std::string Lexicon::meant_by(const std::string& word, const Encode& embed) const {
  const auto near =
      std::ranges::find_if(spellings_, [&](auto& other) { return other == word || is_typo(word, other); });
  // Captions have typos too, so a rare word may still be meant as a colour.
  const bool is_colour = near - spellings_.begin() < std::ssize(basic_colours());
  if (near != spellings_.end() && *near != word && !vocabulary.is_common(word) &&
      (is_colour || !vocabulary.knows(word))) {
    return *near;
  }
  return embed && !vocabulary.parts.empty() ? most_alike(word, vocabulary.main_parts(), embed, kSynonymFrom)
                                            : "";
}

std::vector<Token> Lexicon::tag(Words words, const Encode& embed, Words& notes) const {
  std::vector<Token> tokens;
  const auto longest = [&](std::span<const std::string> rest) {
    std::size_t length = std::min(kLongestName, rest.size());
    while (length > 0 && !find(rest.first(length))) --length;
    return rest.first(length);
  };
  for (std::span rest(words); !rest.empty();) {
    if (rest[0] != kPause && longest(rest).empty() && vocabulary.is_english && !vocabulary.common.empty()) {
      const std::string meant = meant_by(rest[0], embed);
      if (!meant.empty()) {
        notes.push_back("'" + rest[0] + "' is read as '" + meant + "'.");
        rest[0] = meant;
      }
    }
    auto name = longest(rest);
    // A green blue jay is not green-blue.
    const auto next = longest(rest.subspan(1));
    if (name.size() == 2 && next.size() > 1 && find(next)->role == kClass && find(name.first(1)))
      name = name.first(1);
    Token token = name.empty() ? Token{rest[0] == kPause ? kComma : kOther} : *find(name);
    if (const auto colour = from_hex(rest[0])) token = {kShade, "", "", *colour};
    if (name.empty()) name = rest.first(1);
    token.typed = joined(name);
    // The encoder reads "stripy" as it does "striped".
    if (token.role == kMarking || vocabulary.knows(name[0])) token.meaning = token.typed;
    if (token.role == kOther && !vocabulary.is_english && vocabulary.knows(name[0])) token.role = kTexture;
    tokens.push_back(token);
    rest = rest.subspan(name.size());
  }
  return tokens;
}

}  // namespace zstgan::styles
