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

using Layer = std::variant<Conv, Residual, Upsample, AddStyle>;

struct Plan {
  std::vector<Layer> content_encoder;
  std::vector<Layer> generator;
  std::vector<int> mapping;
  int shuffle;
  bool masked;
  // These two are the architecture's.
  int style_size;
  bool unit_styles;
};

// The readers take any tree with at(key), get<T>() and iteration over a list: JSON, or Python's own.
template <class Tree>
std::vector<Layer> read_layers(const Tree& records) {
  std::vector<Layer> layers;
  for (const auto& record : records) {
    const auto number = [&](const char* key) { return record.at(key).template get<int>(); };
    const auto flag = [&](const char* key) { return record.at(key).template get<bool>(); };
    const auto slope = [&] { return record.at("slope").template get<float>(); };
    const auto kind = record.at("kind").template get<std::string>();
    if (kind == "conv") {
      layers.emplace_back(Conv{number("inputs"), number("outputs"), number("kernel"), number("stride"),
                               flag("transposed"), flag("normalised"), flag("styled"), slope()});
    } else if (kind == "residual") {
      layers.emplace_back(Residual{number("channels"), flag("styled"), slope()});
    } else if (kind == "upsample") {
      layers.emplace_back(Upsample{});
    } else if (kind == "add_style") {
      layers.emplace_back(AddStyle{number("channels")});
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
          architecture.at("style_size").template get<int>(),
          architecture.at("unit_styles").template get<bool>()};
}

}  // namespace zstgan::engine
