// Makes a style from each kind of target. Any thread may call it.
#pragma once

#include "engine/word_encoder.h"
#include "runtime/batcher.h"
#include "runtime/native.h"
#include "style/edit.h"

namespace zstgan::runtime {

// What a style knows of the model that made it.
struct StyleSpace {
  std::string name;
  bool unit_styles;  // whether the generator ignores a style's length
  double default_keep;
};

struct Style {
  double effective_keep() const { return keep.value_or(space.default_keep); }

  std::vector<float> values;
  StyleSpace space;
  std::optional<double> keep = {};
  double strength = 1;
  std::string summary = "";       // of how its sentence was read
  std::vector<float> parts = {};  // how much each is redrawn; with none, all are
};

// Throws unless `value` is from 0 to 1.
void check_share(const char* name, double value);

// The weighted mean of the values, of keep and of strength.
Style blend(std::span<const Style* const> parts, std::span<const double> weights);

// The pretrained sentence encoder, which each language runs with its own tokenizer.
class TextEncoder {
 public:
  virtual ~TextEncoder() = default;
  // Throws for a target that has no words, or is too long.
  virtual void check(const std::string& sentence) = 0;
  // The mean of the token states, at unit length.
  virtual std::vector<float> embed(const std::string& text) = 0;
};

// A model folder, as Python or libzstgan has read it.
struct Model {
  ModelSpec spec;
  std::vector<float> class_styles;  // [classes, style size]
  styles::Fold fold;
  WeightReader read_weights;
  // Only a sentence needs these three.
  std::function<styles::Vocabulary()> read_vocabulary;
  std::function<styles::ColourList()> read_colours;
  std::function<std::unique_ptr<TextEncoder>()> open_text_encoder;
};

// With none, a description gives its most typical look.
using Seed = std::optional<std::uint64_t>;

class StyleMaker {
 public:
  StyleMaker(const Model& model, Batcher& networks);

  Style from_values(std::vector<float> values) const;
  Style from_class(const std::string& typed) const;
  Style from_description(std::span<const float> description, Seed seed);
  // If `typed_class` or the sentence names a class, the sentence says how that class is to change.
  styles::Reading read(const std::string& sentence, const std::optional<std::string>& typed_class);
  Style from_reading(const styles::Reading& reading, Seed seed);
  // With no `names`, all parts are redrawn.
  Style with_parts(Style style, std::span<const std::string> names);
  // A look near `style`, in a random one of the directions in which the model's classes differ.
  Style varied(Style style, std::uint64_t seed) const;

  // What E_a takes for a sentence.
  std::vector<float> describe(const std::string& sentence);
  const styles::PartColours& part_colours();
  // Throws if another model made it, or if its keep or strength is out of range.
  void check(const Style& style) const;

 private:
  std::string class_called(const std::string& typed) const;
  std::vector<float> class_style(std::size_t index) const;
  bool starts_from_text(const styles::Reading& reading) const;
  TextEncoder& text_encoder();
  const styles::Reader& reader();

  const Model& model_;
  Batcher& networks_;
  const styles::Names classes_;
  std::recursive_mutex text_mutex_;  // for the members below, which are opened on first use
  std::optional<styles::Reader> reader_;
  std::optional<styles::PartColours> part_colours_;
  std::unique_ptr<TextEncoder> text_encoder_;
  std::optional<engine::WordEncoder> word_encoder_;
  std::map<std::string, std::vector<float>> word_vectors_;
};

}  // namespace zstgan::runtime
