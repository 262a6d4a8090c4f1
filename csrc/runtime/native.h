// The graphs that the engine in csrc/engine runs. They need no export and no other library.
#pragma once

#include <functional>

#include "engine/weights.h"
#include "runtime/backend.h"
#include "runtime/model_spec.h"

namespace zstgan::runtime {

// Gives at least the weights of these networks, as `<network>.<name>`.
using WeightReader = std::function<Tensors(const std::vector<std::string>& networks)>;

// Calls build(those networks' weights).
template <class Build>
auto from_weights(const WeightReader& read, const std::vector<std::string>& networks, Build build) try {
  const Tensors weights = read(networks);
  engine::Tensors views;
  for (const auto& [name, tensor] : weights) views[name] = tensor.values;
  return build(views);
} catch (const std::invalid_argument& error) {
  fail(ZSTGAN_BAD_FILE, "The model's weights do not match its manifest: ", error.what(), ".");
}

// Null for a graph that the engine cannot run.
std::unique_ptr<Graph> load_native(const std::string& graph, const ModelSpec& spec, const WeightReader& read,
                                   int threads);

}  // namespace zstgan::runtime
