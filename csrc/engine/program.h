// Runs an ONNX graph on one image: the segmenter or E_v, whichever layers a model gives them.
//
// Loading computes all that is constant, folds batch norms and activations into their convolutions, and joins
// each 1x1 convolution to a depthwise one after it. A result does not depend on the thread count.
#pragma once

#include "engine/operators.h"

namespace zstgan::engine {

class Program {
 public:
  // `may_round` is as for a cpu::Matrix. It throws Unsupported. With a damaged graph, it or `run` throws a
  // std::logic_error.
  Program(OnnxGraph graph, bool may_round);

  const std::vector<std::string>& inputs() const { return inputs_; }

  // Threads may share it, each with its own `arrays`.
  Array run(const std::vector<Array>& inputs, Arrays& arrays) const;

 private:
  // It is known by its place in the list. With nothing to compute, it is an input or a constant.
  struct Step {
    Operator compute{};
    std::vector<std::size_t> inputs{};
    Array constant{};
    std::size_t last_reader = 0;
  };
  class Compiler;

  std::vector<std::string> inputs_;
  std::vector<Step> steps_;
  std::size_t output_;
};

}  // namespace zstgan::engine
