#include "runtime/style_maker.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "style/blend.h"
#include "style/unit_power.h"

namespace zstgan::runtime {
namespace {

// How far a varied style strays, as a share of the usual distance from one class to the next.
constexpr double kVariation = 0.8;
// It stops at this share of the way to where another class is as near as its start.
constexpr double kTowardsBorder = 0.7;
constexpr std::size_t kMostCachedWords = 8192;

bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

// Box-Muller, because std::normal_distribution differs between standard libraries.
std::vector<float> normal_noise(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 rng(seed);
  const auto uniform = [&] { return std::ldexp(static_cast<double>(rng() >> 11) + 1, -53); };
  std::vector<float> noise(count);
  for (float& value : noise) {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    value = static_cast<float>(radius * std::cos(2 * std::numbers::pi * uniform()));
  }
  return noise;
}

double distance(std::span<const float> from, std::span<const float> to) {
  const auto squared = [](double one, double other) { return (one - other) * (one - other); };
  return std::sqrt(std::inner_product(from.begin(), from.end(), to.begin(), 0.0, std::plus(), squared));
}

// The median distance from a point to its nearest neighbour.
double usual_spacing(const std::vector<std::vector<float>>& points) {
  std::vector<double> nearest(points.size(), INFINITY);
  for (std::size_t one = 0; one < points.size(); ++one) {
    for (std::size_t other = 0; other < one; ++other) {
      const double apart = distance(points[one], points[other]);
      for (const std::size_t end : {one, other}) nearest[end] = std::min(nearest[end], apart);
    }
  }
  std::ranges::sort(nearest);
  return nearest[nearest.size() / 2];
}

}  // namespace

void check_share(const char* name, double value) {
  if (!(0 <= value && value <= 1)) fail(ZSTGAN_BAD_ARGUMENT, name, " must be from 0 to 1, not ", value, ".");
}

Style blend(std::span<const Style* const> parts, std::span<const double> weights) {
  std::vector<styles::Ingredient> ingredients;
  double total = 0, keep = 0, strength = 0;
  bool has_keep = false;
  for (const Style* part : parts) {
    if (part->space.name != parts.front()->space.name) {
      fail(ZSTGAN_BAD_ARGUMENT, "Styles of different models do not blend.");
    }
    const double weight = weights[ingredients.size()];
    ingredients.push_back({part->values, weight});
    total += weight;
    keep += weight * part->effective_keep();
    strength += weight * part->strength;
    has_keep |= part->keep.has_value();
  }
  Style mean{styles::blend(ingredients, !parts.empty() && parts.front()->space.unit_styles), {}};
  mean.space = parts.front()->space;
  mean.parts = parts.front()->parts;
  // A weight may be negative, to go past one of the styles.
  if (has_keep) mean.keep = std::clamp(keep / total, 0.0, 1.0);
  mean.strength = std::clamp(strength / total, 0.0, 1.0);
  return mean;
}

StyleMaker::StyleMaker(const Model& model, Batcher& networks)
    : model_(model), networks_(networks), classes_(model.spec.classes, model.fold) {
  if (model.class_styles.size() != model.spec.classes.size() * model.spec.style_size) {
    fail(ZSTGAN_BAD_FILE, "The model's stored styles do not match its manifest.");
  }
}

Style StyleMaker::from_values(std::vector<float> values) const {
  const ModelSpec& spec = model_.spec;
  if (std::ssize(values) != spec.style_size || !all_finite(values)) {
    fail(ZSTGAN_FAILED, "That target gives no style of ", spec.style_size, " finite values.");
  }
  return {std::move(values), {spec.style_space, spec.plan.unit_styles, spec.keep}};
}

Style StyleMaker::from_class(const std::string& typed) const {
  const std::vector<std::string>& names = model_.spec.classes;
  return from_values(class_style(std::ranges::find(names, class_called(typed)) - names.begin()));
}

Style StyleMaker::from_description(std::span<const float> description, Seed seed) {
  const ModelSpec& spec = model_.spec;
  if (spec.description_size == 0) fail(ZSTGAN_BAD_ARGUMENT, "The model was trained without descriptions.");
  if (std::ssize(description) != spec.description_size || !all_finite(description)) {
    fail(ZSTGAN_BAD_ARGUMENT, "The model takes descriptions of ", spec.description_size,
         " values, all finite.");
  }
  const auto noise = seed ? normal_noise(spec.noise_size, *seed) : std::vector<float>(spec.noise_size);
  const Inputs row{{"description", TensorView::row(description)}, {"noise", TensorView::row(noise)}};
  const std::vector<Stack> styles = networks_.run("attribute_encoder", {&row, 1}, 1);
  const std::span values = styles.front().view().values<float>();
  return from_values({values.begin(), values.end()});
}

styles::Reading StyleMaker::read(const std::string& sentence, const std::optional<std::string>& typed_class) {
  const std::scoped_lock lock(text_mutex_);
  const styles::Reading reading =
      reader().read(sentence, typed_class ? std::optional(class_called(*typed_class)) : std::nullopt,
                    [&](const std::string& word) { return text_encoder().embed(word); });
  if (starts_from_text(reading)) text_encoder().check(sentence);
  return reading;
}

Style StyleMaker::from_reading(const styles::Reading& reading, Seed seed) {
  const auto typical = [&](const std::string& words) { return from_description(describe(words), {}).values; };
  std::vector<float> start(model_.spec.style_size);
  if (reading.name) start = from_class(*reading.name).values;
  if (starts_from_text(reading)) start = typical(reading.text);
  Style style = from_values(styles::edit(start, reading, reader().vocabulary(), part_colours(),
                                         model_.spec.plan.unit_styles, typical));
  style.keep = reading.keep;
  style.summary = reading.summary();
  if (!seed) return style;
  if (reading.name || reading.text.empty()) return varied(style, *seed);
  const Style sample = from_description(describe(reading.text), seed);
  for (std::size_t at = 0; at < start.size(); ++at) {
    style.values[at] = sample.values[at] + (style.values[at] - start[at]);
  }
  return style;
}

Style StyleMaker::with_parts(Style style, std::span<const std::string> names) {
  style.parts.clear();
  if (!names.empty())
    style.parts = styles::part_weights(reader().vocabulary(), model_.spec.parts, names, model_.fold);
  return style;
}

Style StyleMaker::varied(Style style, std::uint64_t seed) const {
  check(style);
  std::vector<std::vector<float>> classes;
  for (std::size_t index = 0; index < model_.spec.classes.size(); ++index) {
    classes.push_back(class_style(index));
    if (style.space.unit_styles) styles::scale_to_unit_power(classes.back());
  }
  if (style.space.unit_styles) styles::scale_to_unit_power(style.values);

  // Weights that sum to zero mix the classes' offsets from their mean.
  const std::vector<float> weights = normal_noise(classes.size(), seed), origin(style.values.size());
  const float mean = std::reduce(weights.begin(), weights.end()) / static_cast<float>(weights.size());
  std::vector<float> direction = origin;
  for (std::size_t index = 0; index < classes.size(); ++index) {
    for (std::size_t at = 0; at < origin.size(); ++at) {
      direction[at] += (weights[index] - mean) * classes[index][at];
    }
  }
  const double length = distance(origin, direction);
  if (length == 0) return style;
  const double spacing = usual_spacing(classes);
  double step = kVariation * spacing / length;
  const auto along = [&](const std::vector<float>& point) {
    return std::inner_product(point.begin(), point.end(), direction.begin(), 0.0);
  };
  for (const std::vector<float>& other : classes) {
    const double ahead = along(other) - along(style.values), apart = distance(style.values, other);
    // A class that is very near is the style's own.
    if (ahead > 0 && apart > spacing / 4) step = std::min(step, kTowardsBorder * apart * apart / (2 * ahead));
  }
  for (std::size_t at = 0; at < origin.size(); ++at)
    style.values[at] += static_cast<float>(step) * direction[at];
  return style;
}

std::vector<float> StyleMaker::describe(const std::string& sentence) {
  const std::scoped_lock lock(text_mutex_);
  TextEncoder& encoder = text_encoder();
  if (!model_.spec.reads_words) return encoder.embed(sentence);
  if (!word_encoder_) {
    with_views(model_.read_weights({"word_encoder"}),
               [&](const auto& weights) { word_encoder_.emplace(weights); });
  }
  styles::Words words = styles::split_words(model_.fold(sentence));
  std::erase(words, styles::kPause);
  if (words.empty()) words.emplace_back();
  if (word_vectors_.size() > kMostCachedWords) word_vectors_.clear();
  std::vector<float> vectors;
  for (const std::string& word : words) {
    if (!word_vectors_.contains(word)) word_vectors_.emplace(word, encoder.embed(word));
    std::ranges::copy(word_vectors_.at(word), std::back_inserter(vectors));
  }
  return word_encoder_->run(vectors);
}

void StyleMaker::check(const Style& style) const {
  if (style.space.name != model_.spec.style_space || std::ssize(style.values) != model_.spec.style_size) {
    fail(ZSTGAN_BAD_ARGUMENT, "That style was made by another model. Make it again with this one.");
  }
  check_share("keep", style.effective_keep());
  check_share("The strength", style.strength);
}

std::string StyleMaker::class_called(const std::string& typed) const {
  const std::optional<std::string> name = classes_.find(typed);
  if (!name) {
    fail(ZSTGAN_BAD_ARGUMENT, "The model has no class '", typed, "'. `zstgan-cli info` lists its classes.");
  }
  return *name;
}

std::vector<float> StyleMaker::class_style(std::size_t index) const {
  const auto first = model_.class_styles.begin() + index * model_.spec.style_size;
  return {first, first + model_.spec.style_size};
}

bool StyleMaker::starts_from_text(const styles::Reading& reading) const {
  // Colours alone go straight into the part table, where there is one.
  return !reading.name && (!reading.text.empty() || model_.spec.parts == 0);
}

const styles::Reader& StyleMaker::reader() {
  const std::scoped_lock lock(text_mutex_);
  const ModelSpec& spec = model_.spec;
  if (!reader_) {
    reader_.emplace(spec.classes, model_.fold, model_.read_vocabulary(), model_.read_colours(),
                    spec.takes_sentences, spec.parts > 0);
  }
  return *reader_;
}

const styles::PartColours& StyleMaker::part_colours() {
  const std::scoped_lock lock(text_mutex_);
  const ModelSpec& spec = model_.spec;
  const auto read_table = [&](const auto& weights) {
    return styles::PartColours(weights, spec.parts, spec.part_size);
  };
  if (!part_colours_) {
    part_colours_ = spec.parts > 0 ? with_views(model_.read_weights({"visual_encoder"}), read_table)
                                   : styles::PartColours();
  }
  return *part_colours_;
}

TextEncoder& StyleMaker::text_encoder() {
  if (!model_.spec.takes_sentences) {
    fail(ZSTGAN_BAD_ARGUMENT,
         "A sentence needs a model trained with captions, and this one was not. Use an example or a class.");
  }
  if (!text_encoder_) text_encoder_ = model_.open_text_encoder();
  return *text_encoder_;
}

}  // namespace zstgan::runtime
