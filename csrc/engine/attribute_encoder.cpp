#include "engine/attribute_encoder.h"

#include <algorithm>

#include "style/unit_power.h"

namespace zstgan::engine {
namespace {

constexpr float kHiddenSlope = 0.2f;

const AttributePlan& checked(const AttributePlan& plan) {
  const auto [least, most] =
      std::minmax({plan.description_size, plan.noise_size, plan.hidden_width, plan.style_size});
  require(1 <= least && most <= 1 << 20, "the attribute encoder has an impossible size");
  return plan;
}

}  // namespace

AttributeEncoder::AttributeEncoder(const AttributePlan& plan, const Tensors& tensors)
    : AttributeEncoder(checked(plan), Weights{tensors} / "attribute_encoder") {}

AttributeEncoder::AttributeEncoder(const AttributePlan& plan, const Weights& weights)
    : plan_(plan),
      mean_(weights.copy("standardise.mean", plan.description_size)),
      gain_(weights.copy("standardise.gain", plan.description_size)),
      hidden_(weights / "layers.0", plan.description_size + plan.noise_size, plan.hidden_width),
      output_(weights / "layers.2", plan.hidden_width, plan.style_size) {
  if (plan.has_linear) linear_.emplace(weights / "linear", plan.description_size, plan.style_size);
}

std::vector<float> AttributeEncoder::run(std::span<const float> description, std::span<const float> noise) {
  require(description.size() == mean_.size() && std::ssize(noise) == plan_.noise_size,
          "the description or the noise has the wrong size");
  const int inputs = plan_.description_size + plan_.noise_size;
  const std::span<float> input(input_buffer_.reserve(inputs), inputs), standard = input.first(mean_.size());
  for (std::size_t i = 0; i < standard.size(); ++i) standard[i] = (description[i] - mean_[i]) * gain_[i];
  std::ranges::copy(noise, input.last(noise.size()).begin());

  const std::span<float> hidden = hidden_.run(input, hidden_buffer_, scratch_);
  for (float& value : hidden) value = std::max(value, kHiddenSlope * value);
  const std::span<float> output = output_.run(hidden, output_buffer_, scratch_);
  std::vector<float> style(output.begin(), output.end());
  if (linear_) {
    const std::span<float> direct = linear_->run(standard, output_buffer_, scratch_);
    for (std::size_t i = 0; i < style.size(); ++i) style[i] += direct[i];
  }
  if (plan_.unit_styles) styles::scale_to_unit_power(style);
  return style;
}

}  // namespace zstgan::engine
