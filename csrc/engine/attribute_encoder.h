// E_a on the CPU: a description and noise to a style. zstgan/nets/attribute.py is its twin in torch.
//
// One thread calls it at a time. Weights or inputs that do not fit throw std::invalid_argument.
#pragma once

#include "engine/plan.h"
#include "engine/weights.h"

namespace zstgan::engine {

class AttributeEncoder {
 public:
  AttributeEncoder(const AttributePlan& plan, const Tensors& tensors);

  std::vector<float> run(std::span<const float> description, std::span<const float> noise);

 private:
  AttributeEncoder(const AttributePlan& plan, const Weights& weights);

  AttributePlan plan_;
  std::vector<float> mean_;
  std::vector<float> gain_;
  Linear hidden_;
  Linear output_;
  std::optional<Linear> linear_;
  cpu::Buffer input_buffer_, hidden_buffer_, output_buffer_;
  cpu::ConvolutionScratch scratch_;
};

}  // namespace zstgan::engine
