#include "style/reader.h"

#include <algorithm>
#include <stdexcept>

#include "style/english.h"
#include "style/sentences.h"

namespace zstgan::styles {
namespace {

using english::is_adjective;
using english::is_among;
using english::is_colour;
using english::is_filler;

// Stands where a class was named. No typed word is like it.
const std::string kClass = "<class>";

// 'a', 'b', 'c' and 4 more.
std::string some_of(std::span<const std::string> names) {
  constexpr std::size_t kShown = 3;
  std::string text;
  for (const std::string& name : names.first(std::min(kShown, names.size()))) {
    text += (text.empty() ? "'" : ", '") + name + "'";
  }
  return names.size() > kShown ? text + " and " + std::to_string(names.size() - kShown) + " more" : text;
}

bool only_colours(const std::string& word) {
  return is_colour(word) || english::is_tone(word) || is_filler(word);
}

}  // namespace

Reader::Reader(std::span<const std::string> classes, Fold fold, bool takes_sentences,
               std::optional<Vocabulary> vocabulary)
    : fold_(std::move(fold)),
      takes_sentences_(takes_sentences),
      vocabulary_(std::move(vocabulary)),
      names_(classes, fold_),
      mentions_(classes, fold_, this->vocabulary()) {}

Reading Reader::read(const std::string& sentence, const std::optional<std::string>& name) const {
  const bool finds_classes = vocabulary_ || !takes_sentences_;
  const bool in_english = !vocabulary_ || vocabulary_->is_english();
  if (const auto named = names_.find(sentence); named && finds_classes && !name) return {named, "", {}};

  const Words typed = split_words(fold_(sentence));
  const std::size_t count = typed.size() - std::ranges::count(typed, kPause);
  check_sentence(count > 0, count + 2);  // Each word is a token or more.

  Reading reading{name, sentence, {}};
  Words words = vocabulary_ ? respelled(typed, reading) : typed;
  if (finds_classes) words = without_classes(words, reading);
  if (const std::string denial = english::negation_in(words); in_english && !denial.empty()) {
    refuse("The model cannot follow '" + denial + "': it would draw the very thing that is denied. " +
           "Say what should be there.");
  }
  if (vocabulary_ && in_english) {
    words = in_known_colours(words, reading.name && !vocabulary_->paints.empty());
    check_subject(words);
  }
  if (vocabulary_) words = without_unknown(words, reading);

  if (reading.name) {
    std::ranges::replace(words, kClass, kPause);
    if (std::ranges::all_of(words, is_filler)) words.clear();
    reading.text.clear();
    for (const std::string& word : words) reading.text += word + " ";
  } else if (vocabulary_ && !vocabulary_->subject.empty() && std::ranges::all_of(words, only_colours)) {
    std::erase_if(words, [](const std::string& word) { return word != "and" && is_filler(word); });
    reading.text = joined(words) + " " + vocabulary_->subject;  // E_a draws a bare colour washed out.
  } else if (words != typed) {
    reading.text = joined(words);
  }
  return reading;
}

Words Reader::respelled(const Words& typed, Reading& reading) const {
  Words words = typed;
  for (std::string& word : words) {
    if (vocabulary_->is_common(word) || is_filler(word) || is_colour(word) || english::is_tone(word) ||
        !mentions_.holding(word).empty() || !english::negation_in({word}).empty()) {
      continue;
    }
    for (const Words* meant : {&english::basic_colours(), &mentions_.words(), &vocabulary_->common}) {
      const auto found = std::ranges::find_if(*meant, [&](const auto& one) { return is_typo(word, one); });
      // Captions have typos too, so a rare word may still be meant as a colour.
      if (found == meant->end() || (vocabulary_->knows(word) && !is_colour(*found))) continue;
      reading.notes += "'" + word + "' is read as '" + *found + "'. ";
      word = *found;
      break;
    }
  }
  return words;
}

Words Reader::without_classes(const Words& words, Reading& reading) const {
  Words rest;
  for (std::span waiting(words); !waiting.empty();) {
    std::optional<Mention> mention = mentions_.starting(waiting);
    // A last word is a guess, so it must be what the sentence is about: not "petals in the mist".
    if (mention && !mention->in_full && (reading.name || std::ranges::any_of(rest, english::is_noun)))
      mention.reset();
    if (mention && reading.name && mention->name != *reading.name) {
      throw std::invalid_argument("That names two classes, '" + *reading.name + "' and '" + mention->name +
                                  "'. Name one, or mix the two with a blend or `zstgan-cli interpolate`.");
    }
    if (mention && !mention->in_full) {
      reading.notes += "'" + waiting.front() + "' is read as the class '" + mention->name + "'. ";
    }
    if (mention) reading.name = mention->name;
    rest.push_back(mention ? kClass : waiting.front());
    waiting = waiting.subspan(mention ? mention->length : 1);
  }
  return rest;
}

// E_a has learnt little of a shade that few captions use. Paints need no learning.
Words Reader::in_known_colours(const Words& words, bool is_painted) const {
  Words known;
  for (const std::string& word : words) {
    const Words basic = english::in_basic_colours(word);
    if (!basic.empty() && !vocabulary_->is_common(word) && (is_painted || vocabulary_->knows(basic.back()))) {
      known.insert(known.end(), basic.begin(), basic.end());
    } else if (basic.empty() || vocabulary_->knows(word)) {
      known.push_back(word);
    } else {
      refuse("The model has not learnt the colour '" + word + "', which too few of its captions use.");
    }
  }
  return known;
}

// The first noun phrase says what the sentence is about: "a red car" is about its last word.
void Reader::check_subject(const Words& words) const {
  const auto ends_phrase = [](const std::string& word) { return word != kPause && is_filler(word); };
  const auto is_ours = [&](const std::string& word) {
    return word == kClass || vocabulary_->is_whole(word) || !vocabulary_->place(word).empty();
  };
  // "A parrot with a red head and green wings" can be drawn without knowing parrots.
  if (std::ranges::count_if(words, is_ours) >= 2) return;
  for (auto start = words.begin(), end = start; end != words.end();) {
    start = std::find_if_not(end, words.end(), is_filler);
    end = std::find_if(start, words.end(), ends_phrase);
    if (std::any_of(start, end, is_ours)) return;
    // "Tulip-shaped" and "sunset orange" only qualify something, but "make the car red" is about a car.
    const std::string before = start == words.begin() ? "" : start[-1],
                      after = end == words.end() ? "" : *end;
    if (start == end || is_among("shaped like looking color colour colored coloured", after)) continue;
    const auto last = std::find_if_not(std::reverse_iterator(end), std::reverse_iterator(start), is_filler);
    if (is_colour(*last) && !is_among("the my this", before)) continue;
    // Between "a" and "with", the last word is a noun whatever its ending: "a red pony".
    const bool ends_in_noun =
        is_among("a an the", before) && is_among("with in on", after.empty() ? "on" : after);
    const auto head = std::find_if(std::reverse_iterator(end), std::reverse_iterator(start), [&](auto& word) {
      return english::is_noun(word) || (ends_in_noun && !only_colours(word));
    });
    if (head.base() == start) continue;
    if (vocabulary_->is_common(*head)) return;
    if (const auto near = mentions_.holding(*head); !near.empty()) {
      throw std::invalid_argument("The model has no class '" + *head + "', only " + some_of(near) +
                                  ". Name one in full, or give an example image.");
    }
    if (std::ranges::none_of(words,
                             [&](auto& word) { return is_filler(word) || vocabulary_->knows(word); })) {
      return;  // No word is known, which says more.
    }
    const std::string kind = vocabulary_->subject.empty() ? "subject" : vocabulary_->subject;
    refuse("The model knows no " + kind + " or part of one called '" + *head +
           "'. Name a class, describe the look in English, or give an example image.");
  }
}

// A few unknown words are left out, as long as the known ones say more.
Words Reader::without_unknown(const Words& words, Reading& reading) const {
  const Vocabulary& vocabulary = *vocabulary_;
  Words kept, unknown;
  std::size_t looks = 0;
  bool has_subject = false;
  for (const std::string& word : words) {
    const bool says_nothing = word == kPause || (vocabulary.is_english() && is_filler(word));
    const bool tells_colour = vocabulary.is_english() && (is_colour(word) || english::is_tone(word));
    if (word == kClass || stem(word) == stem(vocabulary.subject)) {
      has_subject = true;
    } else if (!tells_colour && !vocabulary.knows(word) && word != kPause) {
      if (!says_nothing) unknown.push_back(word);
      continue;
    } else if (!says_nothing && !is_number(word)) {
      looks += tells_colour || vocabulary.is_common(word) || is_adjective(word);
    }
    kept.push_back(word);
  }
  if (unknown.size() > looks) {
    refuse("The model does not know " + some_of(unknown) + ". It reads " +
           (vocabulary.is_english() ? "English, and only the" : "only the language and the") +
           " words of its training captions.");
  }
  if (looks == 0 && !has_subject) refuse("The text says nothing of looks.");
  if (!unknown.empty()) reading.notes += "Left out as unknown to the model: " + some_of(unknown) + ". ";
  return kept;
}

void Reader::refuse(const std::string& cause) const {
  const std::string example = vocabulary_ ? vocabulary_->example : "";
  throw std::invalid_argument(example.empty() ? cause : cause + " This works: \"" + example + "\".");
}

}  // namespace zstgan::styles
