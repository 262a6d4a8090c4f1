// ONNX's operators, as far as torch's tracer writes them for the segmenter and E_v. Convolutions are apart.
#pragma once

#include <functional>

#include "engine/onnx.h"

namespace zstgan::engine {

// An input that is left out has no values.
using Operator = std::function<Array(Arrays& arrays, const std::vector<Array>& inputs)>;

// What computes one of a node's outputs. Throws Unsupported.
Operator operator_for(const Node& node, std::size_t output);

}  // namespace zstgan::engine
