#include "style/parts.h"

#include <algorithm>
#include <stdexcept>

namespace zstgan::styles {
namespace {

// As _OPPONENT_COLOURS in zstgan/training/init/closed_form.py.
Colour to_opponent(const Colour& c) { return {c[0] + c[1] + c[2], c[0] - c[1], (c[0] + c[1]) / 2 - c[2]}; }

Colour from_opponent(const Colour& c) {
  const double yellow = (c[0] + c[2]) / 3;
  return {yellow + c[1] / 2, yellow - c[1] / 2, yellow - c[2]};
}

}  // namespace

Words part_names(const Vocabulary& vocabulary, std::size_t parts) {
  Words names = vocabulary.main_parts();
  if (!vocabulary.main_part.empty()) names.insert(names.begin(), vocabulary.main_part);

  if (!names.empty()) return names;
  for (std::size_t number = 1; number <= parts; ++number) names.push_back(std::to_string(number));
  return names;
}

Place part_weights(const Vocabulary& vocabulary, std::size_t parts, std::span<const std::string> names,
                   const Fold& fold) {
  Place weights(parts);
  for (const std::string& name : names) {
    const std::string word = plain_name(name, fold);
    Place place = vocabulary.place(word);
    for (std::size_t part = 0; part < parts; ++part) {
      if (word != std::to_string(part + 1)) continue;
      place.assign(parts, 0);
      place[part] = 1;
    }
    if (place.empty() || place.size() != parts) {
      const std::string known = joined(part_names(vocabulary, parts), ", ");
      throw std::invalid_argument("The model has no part '" + name + "'. It has " +
                                  (known.empty() ? "none" : known) + ".");
    }
    std::ranges::transform(weights, place, weights.begin(), std::ranges::max);
  }
  return weights;
}

PartColours::PartColours(const std::map<std::string, std::span<const float>>& tensors, std::size_t parts,
                         std::size_t part_size) {
  const auto tensor = [&](const std::string& name, std::size_t least) {
    const auto found = tensors.find("visual_encoder." + name);
    if (found == tensors.end() || found->second.size() < least || part_size < 3) {
      throw std::invalid_argument("E_v has no fitting " + name);
    }
    return found->second;
  };
  const std::size_t table = parts * part_size;
  const auto bias = tensor("head.bias", table + 3), mean = tensor("standardise.mean", table + 3);
  const auto gain = tensor("standardise.gain", mean.size());
  const auto head = tensor("head.weight", bias.size() * mean.size());
  const auto row = [&](std::size_t output, std::size_t input) {
    Row made{{output, 3, 1}, Colour(3), Colour(3)};
    for (std::size_t at = 0; at < 3; ++at, ++output, ++input) {
      made.gain[at] = head[output * mean.size() + input] * gain[input];
      made.offset[at] = bias[output] - made.gain[at] * mean[input];
    }
    return made;
  };
  mean_ = row(0, 0);
  for (std::size_t left = table; left > 0; left -= part_size) {
    rows_.push_back(row(bias.size() - left, mean.size() - left));
  }
  const auto centre = tensor("standardise_maps.0.mean", 3), scale = tensor("standardise_maps.0.gain", 3);
  const Colour scales{scale[0], scale[1], scale[2]};
  pixel_ = {{}, scales / 127.5, -scales * (1.0 + Colour{centre[0], centre[1], centre[2]})};
}

std::vector<Colour> PartColours::read(const std::valarray<double>& style) const {
  std::vector<Colour> colours;
  for (const auto& [place, gain, offset] : rows_) {
    if (place.start() + 3 > style.size())
      throw std::invalid_argument("The style is too short for its parts.");
    colours.push_back((from_opponent((style[place] - offset) / gain) - pixel_.offset) / pixel_.gain);
  }
  return colours;
}

void PartColours::write(std::span<const Colour> colours, std::valarray<double>& style) const {
  Colour sum(3);
  for (std::size_t part = 0; part < size(); ++part) {
    const Colour standard = pixel_.gain * colours[part] + pixel_.offset;
    style[rows_[part].place] = rows_[part].gain * to_opponent(standard) + rows_[part].offset;
    sum += standard;
  }
  style[mean_.place] = mean_.gain * sum / static_cast<double>(size()) + mean_.offset;
}

}  // namespace zstgan::styles
