#include "engine/engine.h"

#include <algorithm>
#include <cmath>

#include "ops/cpu/parallel.h"
#include "ops/cpu/simd/table.h"
#include "style/unit_power.h"

namespace zstgan::engine {
namespace {

using std::int64_t;

constexpr int kColours = 3;
constexpr float kMappingSlope = 0.2f;

int input_channels(const Plan& plan) { return plan.sketched ? cpu::kSketchChannels : kColours; }

// The odds of painting outside the coverage: those of `growth_prior` in nets/sketch.py, but for its term in
// `keep`, times the fourth power of the generator's own.
float growth_odds(float nearness, float share) {
  constexpr float kMostPrior = 7.389056f;  // e squared
  const auto fourth_power = [](float x) { return x * x * (x * x); };
  const float nearby = std::max(nearness - 0.03f, 1e-4f) / 0.22f;
  return std::min(fourth_power(nearby * nearby), kMostPrior) *
         fourth_power(share / std::max(1 - share, 1e-7f));
}

}  // namespace

Engine::Engine(const Plan& plan, const Weights& weights, int threads)
    : plan_(plan),
      content_encoder_(plan.content_encoder, weights / "content_encoder", input_channels(plan),
                       input_channels(plan), 0),
      generator_(plan.generator, weights / "generator", content_encoder_.output_channels(),
                 cpu::padded(content_encoder_.output_channels()),
                 plan.mapping.empty() ? plan.style_size : plan.mapping.back()),
      workers_(std::max(threads, 1)) {
  const int64_t subpixels = int64_t{plan.shuffle} * plan.shuffle, outputs = generator_.output_channels();
  require(plan.shuffle > 0 && subpixels <= outputs && outputs == (kColours + plan.masked) * subpixels,
          "the generator's last layer does not give an image");
  int inputs = plan.style_size;
  for (const int width : plan.mapping) {
    require(inputs > 0, "the mapping has a layer with no inputs");
    mapping_.emplace_back(weights / "generator.mapping" / std::to_string(mapping_.size()), inputs, width);
    inputs = width;
  }
  if (channels() > kColours) keep_projection_ = weights.copy("generator.keep_projection.weight", 2 * inputs);
  // (tanh(x) + 1) / 2 = sigmoid(2x), so one kernel serves the colours and the mask.
  logit_gains_.assign(cpu::padded(outputs), 1);
  std::fill_n(logit_gains_.begin(), kColours * subpixels, 2);
}

void Engine::redraw(std::span<const std::uint8_t> images, cpu::ImageSize size, const Subjects& subjects,
                    std::span<const float> styles, std::span<std::uint8_t> results) {
  require(size.width > 0 && size.height > 0, "the images are empty");
  const int64_t bytes = kColours * size.area(), count = std::ssize(images) / bytes;
  const int64_t result_bytes = channels() * size.area();
  const int64_t style_size = plan_.style_size, style_count = std::ssize(styles) / style_size;
  require(count * bytes == std::ssize(images) && style_count * style_size == std::ssize(styles) &&
              style_count * count * result_bytes == std::ssize(results),
          "the sizes of the images, the styles and the results do not agree");
  require(plan_.sketched != subjects.masks.empty(),
          plan_.sketched ? "this plan redraws subjects, and needs their masks and parts"
                         : "this plan redraws whole frames, and takes no masks");
  require(!plan_.sketched || (size.width % cpu::kSketchStride == 0 && size.height % cpu::kSketchStride == 0),
          "the image's sides are not multiples of the plan's stride");
  require(!plan_.sketched || kColours * subjects.masks.size() == images.size(),
          "the sizes of the images and the masks do not agree");

  cpu::for_each_image(count, std::ssize(workers_), [&](int64_t n, int64_t index, int threads) {
    Worker& worker = workers_[index];
    const cpu::Rgb image{&images[n * bytes], size, kColours * int64_t{size.width}};
    const Source source = source_of(image, subjects, n, worker);
    SubjectInputs subject = source.subject;
    const cpu::FeatureMap content =
        content_encoder_.run(source.input, {}, worker.workspace, threads, subject);
    for (int64_t k = 0; k < style_count; ++k) {
      subject.style = styles.subspan(k * style_size, style_size);
      const std::span<float> code = code_of(subject.style, source.keep, worker);
      paint(generator_.run(content, code, worker.workspace, threads, subject), image, source,
            &results[(k * count + n) * result_bytes], threads);
    }
  });
}

Engine::Source Engine::source_of(cpu::Rgb image, const Subjects& subjects, int64_t n, Worker& worker) const {
  const cpu::ImageSize size = image.size;
  if (!plan_.sketched) {
    float* signal = worker.signal.reserve(kColours * size.area());
    std::transform(image.pixels, image.row(size.height), signal,
                   [](std::uint8_t level) { return level / 127.5f - 1; });
    return {{signal, size.height, size.width, kColours}};
  }
  const auto [masks, parts, keep] = subjects;
  require(0 <= keep && keep <= 1, "keep must be from 0 to 1");
  require(parts.size() % (masks.size() / (cpu::kPartStride * cpu::kPartStride)) == 0,
          "the sizes of the masks and the parts do not agree");
  const int64_t part_floats = std::ssize(parts) / (std::ssize(masks) / size.area());
  const auto [cover, nearness, sketch, shares] =
      worker.sketcher.draw(image, &masks[n * size.area()], parts.subspan(n * part_floats, part_floats),
                           plan_.masked ? std::min(2 * keep, 1.f) : keep);
  cpu::move_to_rings(shares, plan_.rings, 1 - 2 * keep);
  return {sketch, {sketch, shares}, cover, nearness, keep};
}

std::span<float> Engine::code_of(std::span<const float> style, float keep, Worker& worker) const {
  std::span code(worker.codes[1].reserve(plan_.style_size), style.size());
  std::ranges::copy(style, code.begin());
  if (plan_.unit_styles) styles::scale_to_unit_power(code);
  for (std::size_t index = 0; index < mapping_.size(); ++index) {
    code = mapping_[index].run(code, worker.codes[index % 2], worker.workspace.scratch);
    for (float& value : code) value = std::max(value, kMappingSlope * value);
  }
  for (std::size_t at = 0; 2 * at < keep_projection_.size(); ++at)
    code[at] +=
        4 * (keep * keep_projection_[2 * at] + std::max(2 * keep - 1, 0.f) * keep_projection_[2 * at + 1]);
  return code;
}

// The pixel shuffle, tanh, and the alpha: from the mask, the coverage, or both. It overwrites the logits.
void Engine::paint(const cpu::FeatureMap& logits, cpu::Rgb image, const Source& source, std::uint8_t* result,
                   int threads) const {
  const int64_t side = plan_.shuffle, subpixels = side * side;
  require(logits.height * side == image.size.height && logits.width * side == image.size.width,
          "the image's sides are not multiples of the plan's stride");
  const cpu::InferenceKernels& kernels = cpu::inference_kernels();
  cpu::parallel_for(logits.height, cpu::useful_threads(threads, logits.floats()), [&](int64_t y) {
    kernels.sigmoid(logits.width, logits.pitch, logit_gains_.data(), logits.at(y, 0));
    // Copies, since a byte that is written could be any variable in memory.
    const int64_t width = logits.width, pitch = logits.pitch, plane = subpixels, outputs = channels();
    const float *covers = source.cover, *nearness = source.nearness;
    const float room = outputs > kColours && source.keep < 0.5f ? std::exp(-16 * source.keep) : 0;
    const bool masked = plan_.masked;
    for (int64_t subpixel = 0; subpixel < subpixels; ++subpixel) {
      const float* shares = logits.at(y, 0) + subpixel;
      int64_t at = (y * side + subpixel / side) * image.size.width + subpixel % side;
      for (int64_t x = 0; x < width; ++x, shares += pitch, at += side) {
        float alpha = covers ? covers[at] : masked ? shares[kColours * plane] : 1;
        if (room > 0 && alpha < 1)
          alpha = 1 - (1 - alpha) / (1 + room * growth_odds(nearness[at], shares[kColours * plane]));
        for (int c = 0; c < kColours; ++c) {
          const float old = image.pixels[kColours * at + c];
          result[outputs * at + c] =
              static_cast<std::uint8_t>(old + alpha * (255 * shares[c * plane] - old) + 0.5f);
        }
        if (outputs > kColours)
          result[outputs * at + kColours] = static_cast<std::uint8_t>(255 * alpha + 0.5f);
      }
    }
  });
}

}  // namespace zstgan::engine
