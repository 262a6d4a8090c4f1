// Reads the parts of an ONNX file that the engine uses. Every tensor becomes floats, shapes and indices too.
#pragma once

#include <set>
#include <stdexcept>

#include "engine/arrays.h"

namespace zstgan::engine {

// The graph may be sound, but needs another runtime.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Whole numbers, from floats. ONNX's "to the end" becomes one that is larger than any array.
Shape to_integers(std::span<const float> values);

struct Node {
  std::string type;
  std::vector<std::string> inputs;  // One that is left out has no name.
  std::vector<std::string> outputs;
  std::map<std::string, std::vector<float>> numbers{};
  std::map<std::string, std::string> words{};

  float number(const std::string& name, float usual) const;
  Shape list(const std::string& name, Shape usual = {}) const;
};

struct OnnxGraph {
  // External tensors are looked up in `weights` by their location. A damaged file throws
  // std::invalid_argument.
  OnnxGraph(std::string_view content, const Tensors& weights);

  std::vector<Node> nodes;  // in an order that runs
  std::map<std::string, Array> constants;
  std::set<std::string> integers;  // the constants that are
  std::vector<std::string> inputs;
  std::string output;
};

}  // namespace zstgan::engine
