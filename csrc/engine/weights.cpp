#include "engine/weights.h"

#include <algorithm>
#include <stdexcept>

namespace zstgan::engine {
namespace {

constexpr int kMostChannels = 1 << 20;

}  // namespace

void require(bool condition, const char* problem) {
  if (!condition) throw std::invalid_argument(problem);
}

std::span<const float> Weights::get(const std::string& name, std::int64_t count) const {
  const auto found = tensors.find(prefix + name);
  if (found == tensors.end() || std::ssize(found->second) != count) {
    throw std::invalid_argument(prefix + name + " is missing or has the wrong size");
  }
  return found->second;
}

std::vector<float> Weights::copy(const std::string& name, std::int64_t count) const {
  const std::span<const float> values = get(name, count);
  return {values.begin(), values.end()};
}

int Weights::size_of(const std::string& name) const {
  const auto found = tensors.find(prefix + name);
  if (found == tensors.end() || found->second.empty())
    throw std::invalid_argument(prefix + name + " is missing");
  return static_cast<int>(found->second.size());
}

cpu::Convolution Weights::convolution(cpu::ConvolutionShape shape) const {
  const auto [fewer, more] = std::minmax(shape.inputs, shape.outputs);
  require(1 <= fewer && more <= kMostChannels && 1 <= shape.stride && shape.stride <= shape.kernel &&
              shape.kernel <= cpu::kMostKernel && (shape.kernel % 2 == 1 || !shape.transposed),
          "a convolution has a shape that the engine does not run");
  shape.may_round = may_round;
  return {shape, get("weight", shape.inputs * shape.outputs * shape.kernel * shape.kernel)};
}

Linear::Linear(const Weights& weights)
    : Linear(weights, std::max(weights.size_of("weight") / weights.size_of("bias"), 1),
             weights.size_of("bias")) {}

Linear::Linear(const Weights& weights, int inputs, int outputs)
    : inputs_(inputs), bias_(weights.copy("bias", outputs)) {
  if (inputs > 0) weight_ = weights.convolution({inputs, inputs, outputs});
}

std::span<float> Linear::run(std::span<float> x, cpu::Buffer& output,
                             cpu::ConvolutionScratch& scratch) const {
  const std::int64_t pitch = cpu::padded(std::ssize(bias_));
  const std::span y(output.reserve(pitch), bias_.size());
  if (weight_) weight_->run({{x.data(), 1, 1, std::ssize(x)}}, {y.data(), 1, 1, pitch}, {}, scratch, 1);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = weight_ ? y[i] + bias_[i] : bias_[i];
  return y;
}

}  // namespace zstgan::engine
