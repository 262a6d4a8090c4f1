#include "style/reader.h"

#include <algorithm>
#include <regex>
#include <stdexcept>

#include "style/sentences.h"

namespace zstgan::styles {
namespace {

using Tokens = std::vector<Token>;
using Run = std::span<const Token>;

// The grammar, over the letters of Role. The first group of each is what it finds.
const std::regex kAside("([NK][fdvrlab]*[^,bvr]*)");  // "without spots", "keep the rest"
const std::regex kSimile("c[^ab]*?(l[^,b]*)");        // "red like a cardinal"
// "A crow", unless a class is named, or the word only qualifies: "petals in the mist", "make the crow white".
const std::regex kGuessedClass("^(?!.*X)(?:[^W]*?(?=G)|(?!.*C)[^W]*?)([Gg])(?!C)");
const std::regex kColourRun("([Tc]*c[Tc]*)");  // "deep reddish brown"
// What the photo shows: "make the yellow flower blue", "replace pink with red", "turn this rose into a
// daisy".
const std::regex kSource("(?:rd?(?=C.*C)|[dv](?=C[^ab,]*C|X[^ab,]*[XG]))([CX])");
// Each gives one thing its colours: "its head and wings are red", "black and white wings and tail",
// "spotted".
const std::regex kPhrase(
    "[^ab,CPEU]*[PEU](?:ad?P)*[^ab,C]*C(?:aC(?![PEU]))?[^ab,CPEU]*"
    "|[^ab,C]*C(?:aC)?[^ab,C]*(?:[a,]d?P(?![^ab,]*C))*"
    "|[^ab,C]+");
const std::regex kColouredNoun("^[^ME]*C[HJn]*n$");  // "red wheels"
const std::regex kColouredMarking("C[^W]*M(?!W)");   // "blue spots", but not "spotted blue"

// The option that does what a sentence cannot.
const std::map<Role, std::string> kAdvice = {
    {kDenial, " (say what should be there)"},
    {kKeeping, " (`part` redraws one part and keeps the rest)"},
    {kSide, " (`at` chooses one subject for each run)"},
    {kShape, " (shapes come from `name` or `like`, with `keep=0`)"},
    {kUnplaced, " (`mask` marks what is not one of the model's parts)"},
    {kClass, " (`zstgan-cli interpolate` mixes two classes)"},
    {kColour, " (too few of the model's captions have that colour)"},
};

std::string roles_of(Run tokens) {
  std::string roles;
  for (const Token& token : tokens) roles += token.role;
  return roles;
}

bool has(Run tokens, std::string_view roles) { return roles_of(tokens).find_first_of(roles) != roles.npos; }

bool has(Run tokens, const std::regex& pattern) { return std::regex_search(roles_of(tokens), pattern); }

// One field of the tokens that have any of `roles`, or with none of all.
std::string said(Run tokens, std::string Token::* field, std::string_view roles = "") {
  Words words;
  for (const Token& token : tokens) {
    if (roles.empty() || roles.find(token.role) != roles.npos) words.push_back(token.*field);
  }
  return joined(words);
}

// Puts make(run) in the place of each run that `pattern` finds.
void rewrite(Tokens& tokens, const std::regex& pattern, const std::function<Token(Run)>& make) {
  std::smatch match;
  for (std::string roles; std::regex_search(roles = roles_of(tokens), match, pattern);) {
    const auto start = tokens.begin() + match.position(1), end = start + match.length(1);
    *start = make({start, end});
    tokens.erase(start + 1, end);
  }
}

Token colour_of(Run run, const Vocabulary& vocabulary) {
  Token made{kColour, said(run, &Token::typed), "", Colour(3)};
  const auto shades = static_cast<double>(std::ranges::count(run, kShade, &Token::role));
  for (const Token& token : run) {
    if (token.role == kShade) made.colour += token.colour / shades;
  }
  for (const Token& token : run) made.colour = toned(made.colour, token.typed);
  // E_a has learnt little of a shade that few captions use.
  const bool is_learnt = std::ranges::all_of(split_words(made.typed), [&](const std::string& word) {
    return vocabulary.common.empty() || vocabulary.is_common(word) ||
           std::ranges::count(basic_colours(), word) > 0;
  });
  made.meaning = is_learnt ? made.typed : joined(in_basic_terms(made.colour));
  return made;
}

// Whether the few words that are understood are only there by chance: "the cat sat in the mud".
bool is_by_chance(const Tokens& tokens, const Vocabulary& vocabulary) {
  const auto unknown = std::ranges::count(tokens, kOther, &Token::role);
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    if (token->role != kColour) continue;
    if (token->typed == token->meaning || token->typed.find_first_of("# ") != std::string::npos) return false;
    if (token != tokens.begin() && is_among("of the", token[-1].typed)) return unknown > 0;
    if (vocabulary.knows(token->typed)) return false;
  }
  return unknown > std::ranges::count_if(tokens, [](const Token& token) { return std::isupper(token.role); });
}

}  // namespace

void Reading::leave_out(const std::string& words, Role cause) {
  const std::string advice = kAdvice.contains(cause) ? kAdvice.at(cause) : "";
  if (!words.empty())
    left_out.push_back("'" + words + "'" + (joined(left_out).find(advice) == advice.npos ? advice : ""));
}

std::string Reading::summary() const {
  const bool guesses_rest = keep && colours.empty() && left_out.empty();
  return joined(
      Words{"Drawing " + joined(drawn, ", ") + ".", joined(guesses),
            left_out.empty() ? "" : "Not followed: " + joined(left_out, ", ") + ".",
            guesses_rest ? "The other parts get typical colours; `part` leaves them as they are." : ""});
}

Reader::Reader(std::span<const std::string> classes, const Fold& fold, const Vocabulary& vocabulary,
               const ColourList& colours, bool takes_sentences, bool has_parts)
    : fold_(fold),
      takes_sentences_(takes_sentences),
      has_parts_(has_parts),
      reads_any_word_(takes_sentences && vocabulary.common.empty()),
      names_(reads_any_word_ ? classes.first(0) : classes, fold),
      lexicon_(reads_any_word_ ? classes.first(0) : classes, fold, vocabulary, colours) {}

Tokens Reader::parse(Words words, const Encode& embed, Reading& reading) const {
  const auto both_pauses = [](auto& one, auto& next) { return one == kPause && next == kPause; };
  words.erase(std::unique(words.begin(), words.end(), both_pauses), words.end());
  const std::size_t count = words.size() - std::ranges::count(words, kPause);
  check_sentence(count > 0, count + 2);  // Each word is a token or more.

  Tokens tokens = lexicon_.tag(words, embed, reading.guesses);
  const auto nothing = [](Run) { return Token{kFiller}; };
  rewrite(tokens, kAside, [&](Run run) {
    reading.leave_out(said(run, &Token::typed), run[0].role);
    return Token{kComma};
  });
  rewrite(tokens, kSimile, nothing);
  rewrite(tokens, kColourRun, [&](Run run) { return colour_of(run, vocabulary()); });
  rewrite(tokens, kSource, nothing);
  if (!reading.name) {
    rewrite(tokens, kGuessedClass, [&](Run run) {
      const Token& kind = run[0];
      reading.guesses.push_back("'" + kind.typed + "' is read as that class.");
      const std::string name = embed ? most_alike(kind.typed, kind.classes, embed, -2) : kind.classes[0];
      return Token{kClass, kind.typed, "", {}, {name}};
    });
  }
  for (Token& token : tokens) {
    if (reads_any_word_ && token.role != kComma) token.meaning = token.typed;
    if (reads_any_word_ && token.role == kOther) token.role = kTexture;
    if (has({&token, 1}, "Gg")) token.role = vocabulary().is_common(token.typed) ? kWhole : kOther;
    if (token.role != kClass) continue;
    if (!reading.name) reading.name = token.classes[0];
    if (std::ranges::count(token.classes, *reading.name) == 0) reading.leave_out(token.typed, kClass);
    token.meaning.clear();
  }
  return tokens;
}

Reading Reader::read(const std::string& sentence, const std::optional<std::string>& name,
                     const Encode& encoder) const {
  std::map<std::string, std::vector<float>> vectors;
  const Encode embed = [&](const std::string& word) {
    return vectors.contains(word) ? vectors[word] : vectors[word] = encoder(word);
  };
  Reading reading;
  reading.name = name ? name : names_.find(sentence);
  const Words typed = split_words(fold_(sentence));
  const Tokens tokens = reading.name && !name
                            ? Tokens()
                            : parse(typed, takes_sentences_ && encoder ? embed : Encode(), reading);
  if (reading.name) reading.drawn.push_back("the class '" + *reading.name + "'");
  const std::string roles = roles_of(tokens);
  for (std::sregex_iterator phrase(roles.begin(), roles.end(), kPhrase), end; phrase != end; ++phrase) {
    follow(Run(tokens).subspan(phrase->position(), phrase->length()), has(tokens, "S"), reading);
  }
  if (!reading.name && (reading.drawn.empty() || is_by_chance(tokens, vocabulary()))) {
    const std::string& example = vocabulary().example;
    throw std::invalid_argument("The model cannot follow " +
                                (reading.left_out.empty() ? "that" : joined(reading.left_out, ", ")) +
                                ". Name a colour, a pattern or a class, in " +
                                (vocabulary().is_english ? "English" : "the language of its captions") +
                                (example.empty() ? "." : ", as in \"" + example + "\"."));
  }

  const bool only_colours = !reading.name && reading.patterns.empty();
  if (only_colours && has_parts_) reading.keep = 1;
  const auto says_all = [](const Token& token) {
    return is_among("all entirely completely albino", token.typed);
  };
  reading.is_everywhere = only_colours || std::ranges::any_of(tokens, says_all);
  // E_a draws a bare colour washed out.
  const Words known{said(tokens, &Token::meaning),
                    only_colours && !has(tokens, "WP") ? vocabulary().subject : ""};
  if (takes_sentences_) reading.text = joined(known) == joined(typed) ? sentence : joined(known);
  return reading;
}

// Why none of a phrase can be drawn, if so.
std::optional<Role> Reader::obstacle(Run phrase, bool has_sides, const Reading& reading) const {
  const bool is_first = reading.colours.empty() && reading.parts.empty();
  if (has_sides && !is_first && has(phrase, "C")) return kSide;
  if (has(phrase, "H") && !has(phrase, "CMJW")) return kShape;
  if (!has_parts_) {
    const Words colour = split_words(said(phrase, &Token::meaning, "C"));
    const bool is_unlearnt =
        !colour.empty() && !vocabulary().common.empty() && !vocabulary().knows(colour.back());
    return is_unlearnt ? std::optional(kColour) : std::nullopt;
  }
  if (has(phrase, "PWX")) return {};
  // In "white peonies" the noun is the subject, but not in "white with red sparkles" or in "red wheels".
  const bool is_detail =
      has(phrase, kColouredNoun) && (!is_first || vocabulary().is_common(phrase.back().typed));
  return is_detail || has(phrase, "U") ? std::optional(kUnplaced) : std::nullopt;
}

void Reader::follow(Run phrase, bool has_sides, Reading& reading) const {
  if (const auto cause = obstacle(phrase, has_sides, reading)) {
    return reading.leave_out(said(phrase, &Token::typed, "SHTCaMJWPEUn"), *cause);
  }
  for (const Token& token : phrase) {
    if (has({&token, 1}, takes_sentences_ ? "SHUn" : "SHUnMJT")) reading.leave_out(token.typed, token.role);
  }
  const bool is_marked = has(phrase, kColouredMarking), paints = has(phrase, "C") && !is_marked;
  const std::string pattern =
      takes_sentences_ ? said(phrase, &Token::meaning, is_marked ? "CMJT" : "MJT") : "";
  if (!paints && pattern.empty()) return reading.leave_out(said(phrase, &Token::typed, "CPE"), kOther);
  reading.drawn.push_back(said(phrase, &Token::typed, takes_sentences_ ? "TCaMJPE" : "CaPE"));
  if (!pattern.empty()) reading.patterns.push_back(pattern);
  if (!paints) return;

  Tokens colours;
  std::ranges::copy_if(phrase, std::back_inserter(colours),
                       [](const Token& token) { return token.role == kColour; });
  if (!has(phrase, "PE")) reading.colours.insert(reading.colours.end(), colours.begin(), colours.end());
  if (has(phrase, "PE") && colours.size() > 1)
    reading.patterns.push_back(said(phrase, &Token::meaning, "CaPE"));
  for (const Token& part : phrase) {
    if (part.role != kPart && part.role != kEdge) continue;
    reading.parts.push_back(
        {part.role, part.typed, "", (colours.front().colour + colours.back().colour) / 2.0});
  }
}

}  // namespace zstgan::styles
