// Finds a layer's weights by torch's names for them, and packs them.
#pragma once

#include <map>
#include <string>

#include "ops/cpu/inference/convolution.h"

namespace zstgan::engine {

// Borrowed, and needed only while an engine is built.
using Tensors = std::map<std::string, std::span<const float>>;

// Throws std::invalid_argument with `problem` unless the condition holds.
void require(bool condition, const char* problem);

// The tensors whose names begin with a prefix. Any that is missing or of the wrong size throws.
struct Weights {
  const Tensors& tensors;
  bool may_round = false;  // whether convolutions may multiply in int16
  std::string prefix = "";

  Weights operator/(const std::string& name) const { return {tensors, may_round, prefix + name + "."}; }
  std::span<const float> get(const std::string& name, std::int64_t count) const;
  std::vector<float> copy(const std::string& name, std::int64_t count) const;
  int size_of(const std::string& name) const;
  cpu::Convolution convolution(cpu::ConvolutionShape shape) const;
};

// weight * x + bias. With no inputs, it is the bias alone.
class Linear {
 public:
  Linear(const Weights& weights, int inputs, int outputs);
  // Of the size that its tensors have.
  explicit Linear(const Weights& weights);

  std::size_t inputs() const { return inputs_; }
  std::size_t outputs() const { return bias_.size(); }

  // The result lies in `output`.
  std::span<float> run(std::span<float> x, cpu::Buffer& output, cpu::ConvolutionScratch& scratch) const;

 private:
  std::size_t inputs_;
  std::optional<cpu::Convolution> weight_;
  std::vector<float> bias_;
};

}  // namespace zstgan::engine
