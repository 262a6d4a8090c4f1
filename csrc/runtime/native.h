// The graphs that the engine in csrc/engine runs. They need no export and no other library.
#pragma once

#include <functional>

#include "engine/weights.h"
#include "runtime/backend.h"
#include "runtime/model_spec.h"

namespace zstgan::runtime {

// Gives at least the weights of these networks, as `<network>.<name>`.
using WeightReader = std::function<Tensors(const std::vector<std::string>& networks)>;

// Calls build(the weights as the engine takes them).
template <class Build>
auto with_views(const Tensors& weights, Build build) try {
  engine::Tensors views;
  for (const auto& [name, tensor] : weights) views[name] = tensor.values;
  return build(views);
} catch (const std::invalid_argument& error) {
  fail(ZSTGAN_BAD_FILE, "The model's files do not match its manifest: ", error.what(), ".");
}

// What the engine multiplies in: "int16" on a CPU with AVX-512 VNNI, and else "fp32".
const char* native_precision();

// The segmenter or E_v from its ONNX graph, whose external tensors are `weights`. Null if the engine lacks
// one of its operators. Without `may_round` it stays in fp32.
std::unique_ptr<Graph> load_program(std::string_view onnx, const Tensors& weights, bool may_round,
                                    int threads);

// Null for those two.
std::unique_ptr<Graph> load_native(const std::string& graph, const ModelSpec& spec, const WeightReader& read,
                                   int threads);

}  // namespace zstgan::runtime
