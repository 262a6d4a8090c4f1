// The manifest's `plan`. zstgan/model/layers.py says what each field means.
#pragma once

#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace zstgan::engine {

struct Conv {
  int inputs;
  int outputs;
  int kernel;
  int stride;
  bool transposed;
  bool normalised;
  bool styled;
  float slope;
};

struct Residual {
  int channels;
  bool styled;
  float slope;
};

struct Upsample {};

struct AddStyle {
  int channels;
};

struct AddParts {
  int channels;
  int parts;
  int part_size;
};

struct AddSketch {
  Conv branch;
};

using Layer = std::variant<Conv, Residual, Upsample, AddStyle, AddParts, AddSketch>;

using Rings = std::vector<std::vector<int>>;

struct Plan {
  std::vector<Layer> content_encoder;
  std::vector<Layer> generator;
  std::vector<int> mapping;
  int shuffle;
  bool masked;
  bool sketched;
  // These two are the architecture's.
  int style_size;
  bool unit_styles;
  Rings rings{};
};

struct AttributePlan {
  int description_size;
  int noise_size;
  int hidden_width;
  int style_size;
  bool has_linear;  // a map from the description straight to the style, which the layers correct
  bool unit_styles;
};

// The readers take any tree with at(key), contains(key), is_null(), get<T>() and iteration over a list: JSON,
// or Python's own.
template <class Tree>
Conv read_conv(const Tree& record) {
  const auto number = [&](const char* key) { return record.at(key).template get<int>(); };
  const auto flag = [&](const char* key) { return record.at(key).template get<bool>(); };
  return {number("inputs"),   number("outputs"),  number("kernel"), number("stride"),
          flag("transposed"), flag("normalised"), flag("styled"),   record.at("slope").template get<float>()};
}

template <class Tree>
std::vector<Layer> read_layers(const Tree& records) {
  std::vector<Layer> layers;
  for (const auto& record : records) {
    const auto number = [&](const char* key) { return record.at(key).template get<int>(); };
    const auto kind = record.at("kind").template get<std::string>();
    if (kind == "conv") {
      layers.emplace_back(read_conv(record));
    } else if (kind == "residual") {
      layers.emplace_back(Residual{number("channels"), record.at("styled").template get<bool>(),
                                   record.at("slope").template get<float>()});
    } else if (kind == "upsample") {
      layers.emplace_back(Upsample{});
    } else if (kind == "add_style") {
      layers.emplace_back(AddStyle{number("channels")});
    } else if (kind == "add_parts") {
      layers.emplace_back(AddParts{number("channels"), number("parts"), number("part_size")});
    } else if (kind == "add_sketch") {
      layers.emplace_back(AddSketch{read_conv(record.at("branch"))});
    } else {
      throw std::invalid_argument("there is no layer of kind " + kind);
    }
  }
  return layers;
}

template <class Tree>
Plan read_plan(const Tree& manifest) {
  const auto plan = manifest.at("plan"), architecture = manifest.at("architecture");
  return {read_layers(plan.at("content_encoder")),
          read_layers(plan.at("generator")),
          plan.at("mapping").template get<std::vector<int>>(),
          plan.at("shuffle").template get<int>(),
          plan.at("masked").template get<bool>(),
          plan.contains("sketched") && plan.at("sketched").template get<bool>(),  // Format 1 lacks it.
          architecture.at("style_size").template get<int>(),
          architecture.at("unit_styles").template get<bool>(),
          architecture.contains("rings") ? architecture.at("rings").template get<Rings>() : Rings{}};
}

// For a model that has descriptions.
template <class Tree>
AttributePlan read_attribute_plan(const Tree& manifest) {
  const auto architecture = manifest.at("architecture");
  const auto number = [&](const char* key) { return architecture.at(key).template get<int>(); };
  return {manifest.at("descriptions").at("size").template get<int>(),
          number("noise_size"),
          number("hidden_width"),
          number("style_size"),
          !architecture.at("backbone").is_null(),
          architecture.at("unit_styles").template get<bool>()};
}

}  // namespace zstgan::engine
