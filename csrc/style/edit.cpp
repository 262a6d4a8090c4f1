#include "style/edit.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <valarray>

#include "style/changes.h"
#include "style/english.h"
#include "style/unit_power.h"

namespace zstgan::styles {
namespace {

using Vector = std::valarray<double>;

constexpr char kMisfit[] = "The model is damaged: its vocabulary, parts and styles do not fit each other.";
constexpr double kRidge = 0.05;
// How much a style follows an adjective or, beside its parts' colours, a new colour. All of it would bring
// along the texture that is typical of that word.
constexpr double kFollowing = 0.5;
// G tones down a place that differs from its neighbours, and the more the fewer parts it has.
constexpr double kOvershoot = 4;
constexpr double kNearEnough = 2;  // in squared distance
constexpr double kMuting = 0.4;    // A real red bird is duller than a red swatch.
constexpr double kShowingShare = 0.3;

double dot(const Vector& one, const Vector& other) { return (one * other).sum(); }

Vector mean_of(std::span<const Vector> vectors) {
  Vector sum(vectors.front().size());
  for (const Vector& vector : vectors) sum += vector;
  return sum / static_cast<double>(vectors.size());
}

// Ridge regression of `target` on a few `axes`, by coordinate descent.
std::vector<double> regress(Vector target, std::span<const Vector> axes) {
  double ridge = 1e-12;
  for (const Vector& axis : axes) ridge += kRidge * dot(axis, axis) / static_cast<double>(axes.size());
  std::vector<double> shares(axes.size());
  for (int sweep = 0; sweep < 100; ++sweep) {
    for (std::size_t at = 0; at < axes.size(); ++at) {
      const double step = (dot(target, axes[at]) - ridge * shares[at]) / (dot(axes[at], axes[at]) + ridge);
      shares[at] += step;
      target -= step * axes[at];
    }
  }
  return shares;
}

class Editor {
 public:
  Editor(std::span<const float> style, const StyleLayout& layout, const Vocabulary* vocabulary,
         const Describe& describe)
      : layout_(layout),
        vocabulary_(vocabulary),
        describe_(describe),
        style_(levelled({style.begin(), style.end()})) {
    if (!vocabulary) layout_.parts = 0;  // It holds the paints.
    if (layout_.parts > 0 &&
        (layout.part_size < kColourSize || layout.parts * layout.part_size > style.size())) {
      throw std::invalid_argument(kMisfit);
    }
  }

  // Whether a fair share of the parts is about as near to `colour` as to any other.
  bool shows(const Words& colour) const {
    const Vector paint = paint_of(colour), muted = paint + kMuting * (paint_of({"grey"}) - paint);
    std::size_t showing = 0;
    for (std::size_t part = 0; part < layout_.parts; ++part) {
      const Vector own = colour_of(style_, part);
      const auto distance_to = [&](const Vector& other) { return dot(own - other, own - other); };
      showing += std::ranges::all_of(english::basic_colours(), [&](const std::string& other) {
        return std::min(distance_to(paint), distance_to(muted)) <=
               kNearEnough * distance_to(paint_of({other}));
      });
    }
    return showing >= kShowingShare * layout_.parts;
  }

  // Comes before any change.
  void describe_colours() {
    if (!vocabulary_ || vocabulary_->is_english()) palette_ = english::basic_colours();
    if (vocabulary_) {
      subject_ = vocabulary_->subject;
      const auto is_known = [&](const std::string& colour) { return vocabulary_->knows(colour); };
      if (std::ranges::count_if(palette_, is_known) > 1) std::erase_if(palette_, std::not_fn(is_known));
    }
    for (const std::string& colour : palette_) axes_.push_back(subject_in({colour}));
    neutral_ = axes_.empty() ? Vector(style_.size()) : mean_of(axes_);
    for (Vector& axis : axes_) axis -= neutral_;
  }

  bool knows_colours() const { return !palette_.empty(); }

  // In a language whose colours are unknown, the text's own direction stands for what it speaks of.
  void move_to(const std::string& text) {
    axes_ = {described(text) - neutral_};
    style_ += change_to(axes_.front() + neutral_);
  }

  void recolour(const Words& colour) {
    const Vector change = change_to(subject_in(colour));
    if (layout_.parts == 0) {
      style_ += change;
      return;
    }
    // Only the parts in the main colour take the new one, so a sunflower keeps its brown centre.
    const Vector before = style_, main = main_colour(), paint = paint_of(colour);
    style_ += kFollowing * change;
    for (std::size_t part = 0; part < layout_.parts; ++part) {
      const Vector own = colour_of(before, part);
      const double likeness = (dot(own, main) + 1) / (dot(main, main) + 1);
      const double share = std::clamp((likeness - 0.45) / 0.3, 0.0, 1.0);
      Vector painted = paint;
      painted[0] += std::min(own[0] - main[0], 0.0);  // A darker part stays so.
      const std::slice whole_row = row(part, layout_.part_size);
      style_[whole_row] -= (1 - share) * kFollowing * change[whole_row];
      style_[row(part, kColourSize)] = own + share * (painted - own);
    }
  }

  void add_adjectives(const Words& adjectives) { style_ += kFollowing * gained_by(joined(adjectives), ""); }

  // E_a would spread a detail's colour over the whole subject, so the parts keep theirs.
  void add_details(const Words& details) {
    Vector change = gained_by("", "with " + joined(details));
    for (std::size_t part = 0; part < layout_.parts; ++part) change[row(part, kColourSize)] = 0;
    style_ += change;
  }

  void paint_part(const Words& colour, std::span<const float> place) {
    if (place.size() != layout_.parts) throw std::invalid_argument(kMisfit);
    const double extent = std::max(2.0, std::accumulate(place.begin(), place.end(), 0.0));
    const Vector paint = paint_of(colour);
    const Vector stressed = paint + kOvershoot / (extent * extent) * (paint - main_colour());
    for (std::size_t part = 0; part < layout_.parts; ++part) {
      style_[row(part, kColourSize)] += double{place[part]} * (stressed - colour_of(style_, part));
    }
  }

  std::vector<float> result() const { return {std::begin(style_), std::end(style_)}; }

 private:
  Vector levelled(std::vector<float> style) const {
    if (layout_.unit_styles) scale_to_unit_power(style);
    Vector vector(style.size());
    std::ranges::copy(style, std::begin(vector));
    return vector;
  }

  Vector described(const std::string& sentence) const {
    const Vector style = levelled(describe_(sentence));
    if (style.size() != style_.size()) throw std::invalid_argument(kMisfit);
    return style;
  }

  Vector subject_in(Words colour) const {
    colour.push_back(subject_);
    return described(joined(colour));
  }

  // What replaces the style's component in the span of the axes with `target`'s.
  Vector change_to(const Vector& target) const {
    Vector change = target - neutral_;
    const std::vector<double> shares = regress(style_ - neutral_, axes_);
    for (std::size_t at = 0; at < axes_.size(); ++at) change -= shares[at] * axes_[at];
    return change;
  }

  std::slice row(std::size_t part, std::size_t length) const {
    return {style_.size() - (layout_.parts - part) * layout_.part_size, length, 1};
  }

  Vector colour_of(const Vector& style, std::size_t part) const { return style[row(part, kColourSize)]; }

  // The median over the parts.
  Vector main_colour() const {
    Vector main(kColourSize);
    for (std::size_t channel = 0; channel < kColourSize; ++channel) {
      std::vector<double> values;
      for (std::size_t part = 0; part < layout_.parts; ++part)
        values.push_back(colour_of(style_, part)[channel]);
      std::ranges::sort(values);
      main[channel] = values[values.size() / 2];
    }
    return main;
  }

  // What E_v reads from a plain swatch.
  Vector paint_of(const Words& colour) const {
    const auto basic = [&](const std::string& name) {
      const auto found = vocabulary_->paints.find(name);
      if (found == vocabulary_->paints.end()) throw std::invalid_argument(kMisfit);
      return Vector(found->second.data(), kColourSize);
    };
    std::vector<Vector> paints;
    double lightening = 0;
    for (const std::string& word : colour) {
      const Words terms = english::is_tone(word) ? Words{word} : english::in_basic_colours(word);
      for (const std::string& term : terms) {
        if (english::is_tone(term)) {
          lightening += english::lightening(term);
        } else {
          paints.push_back(basic(term));
        }
      }
    }
    const Vector mixed = mean_of(paints);
    return mixed + std::min(std::abs(lightening), 0.7) * (basic(lightening > 0 ? "white" : "black") - mixed);
  }

  // What words before and after it add to a description of the subject in its present colour.
  Vector gained_by(const std::string& before, const std::string& after) const {
    const std::vector<double> shares = regress(style_ - neutral_, axes_);
    const std::string& own = palette_[std::ranges::max_element(shares) - shares.begin()];
    return described(joined(Words{before, own, subject_, after})) - subject_in({own});
  }

  StyleLayout layout_;
  const Vocabulary* vocabulary_;
  const Describe& describe_;
  Vector style_;
  std::string subject_;
  Words palette_;             // the basic colours that the model knows
  Vector neutral_;            // the mean style of the subject in those
  std::vector<Vector> axes_;  // from there to each
};

}  // namespace

std::vector<float> edit(std::span<const float> style, const Reading& reading, const StyleLayout& layout,
                        const Vocabulary* vocabulary, const Describe& describe) {
  const auto unchanged = [&] { return std::vector(style.begin(), style.end()); };
  if (reading.text.empty()) return unchanged();
  const auto [colour, parts, adjectives, details] = sort_changes(split_words(reading.text), vocabulary);
  Editor editor(style, layout, vocabulary, describe);
  if (!reading.name) {
    // No caption has a black flower, so E_a would draw a red one with a black centre.
    const bool can_paint = layout.parts > 0 && vocabulary && vocabulary->is_english();
    if (!can_paint || std::ranges::count_if(colour, english::is_colour) != 1 || editor.shows(colour)) {
      return unchanged();
    }
  }
  editor.describe_colours();
  if (!editor.knows_colours()) {
    editor.move_to(reading.text);
    return editor.result();
  }
  if (!colour.empty()) editor.recolour(colour);
  if (reading.name && !adjectives.empty()) editor.add_adjectives(adjectives);
  if (reading.name && !details.empty()) editor.add_details(details);
  for (const PartColour& part : parts) editor.paint_part(part.colour, part.place);
  return editor.result();
}

}  // namespace zstgan::styles
