#include "runtime/scene.h"

#include <cstring>

#include "ops/cpu/inference/sketch.h"

namespace zstgan::runtime {
namespace {

constexpr float kExampleConfidence = 0.1f;

TensorView pixel_row(const std::uint8_t* pixels, cpu::ImageSize size) {
  return {{1, size.height, size.width, 3}, Element::kUint8, pixels};
}

}  // namespace

Scene::Scene(cpu::ImageSize photo, std::vector<subjects::Subject> subjects)
    : photo_{nullptr, photo, 0}, subjects_(std::move(subjects)), own_styles_(subjects_.size()) {
  std::ranges::generate(own_styles_, [] { return std::make_shared<OwnStyle>(); });
}

Scene::Scene(cpu::Rgb photo, cpu::ImageSize size, int threads)
    : photo_(photo), frame_(size), own_styles_{std::make_shared<OwnStyle>()} {
  cpu::resize(photo, frame_->canvas(), threads);
}

Scene Scene::only(std::size_t crop) const {
  if (frame_) return *this;
  Scene scene(photo_.size, {subjects_.at(crop)});
  scene.own_styles_ = {own_styles_[crop]};
  return scene;
}

Inputs Scene::inputs(std::size_t crop) const {
  if (frame_) return {{"pixels", pixel_row(frame_->bytes.data(), frame_->size)}};
  const subjects::Subject& subject = subjects_.at(crop);
  const int size = subject.size(), cells = size / cpu::kPartStride;
  const Shape parts{1, std::ssize(subject.parts) / (cells * cells), cells, cells};
  return {{"pixels", pixel_row(subject.image.data(), {size, size})},
          {"mask", {{1, 1, size, size}, Element::kFloat, subject.mask.values.data()}},
          {"parts", {parts, Element::kFloat, subject.parts.data()}}};
}

std::span<const float> Scene::own_style(std::size_t crop, Batcher& networks, int model_size,
                                        int threads) const {
  const std::scoped_lock lock(own_styles_.at(crop)->mutex);
  Stack& style = own_styles_[crop]->values;
  if (style.shape.empty()) {
    Inputs row = inputs(crop);
    Image centre({model_size, model_size});
    if (frame_) {
      cpu::centre_crop(photo_, centre.canvas(), threads);
      row["pixels"] = pixel_row(centre.bytes.data(), centre.size);
    }
    const Tensor signal = to_signal(row.extract("pixels").mapped());
    row["picture"] = TensorView::of(signal);
    style = std::move(networks.run("visual_encoder", {&row, 1}, 1).front());
  }
  return style.view().values<float>();
}

void Scene::composite(cpu::Rgb photo, const Redrawn& redrawn, cpu::WritableRgb output, int threads) const {
  const std::vector<std::uint8_t>& crops = redrawn.crops.bytes;
  if (!frame_) {
    const bool shrinks = output.size != photo.size;
    Image full(shrinks ? photo.size : cpu::ImageSize{});
    subjects::composite(photo, subjects_, crops, redrawn.compositing, shrinks ? full.canvas() : output,
                        threads);
    if (shrinks) cpu::resize(full.pixels(), output, threads);
    return;
  }
  if (crops.size() != frame_->bytes.size()) fail(ZSTGAN_BAD_ARGUMENT, "That result is of another image.");
  Image result = *frame_;
  std::ranges::transform(frame_->bytes, crops, result.bytes.begin(), [&](float before, float after) {
    return static_cast<std::uint8_t>(before + redrawn.compositing.opacity * (after - before) + 0.5f);
  });
  std::optional<Image> shrunk;
  if (output.size != photo.size) cpu::resize(photo, shrunk.emplace(output.size).canvas(), threads);
  cpu::restore(shrunk ? shrunk->pixels() : photo, frame_->pixels(), result.pixels(), output, threads);
}

void Scene::draw_mask(cpu::Rgb photo, cpu::WritableGrey mask, int threads) const {
  if (!frame_) return subjects::draw_mask(photo, subjects_, mask, threads);
  for (int y = 0; y < mask.size.height; ++y) std::memset(mask.row(y), 255, mask.size.width);
}

void Scene::composite_next(Tracker& tracker, cpu::Rgb frame, Redrawn redrawn, std::span<const float> style,
                           cpu::WritableRgb output, int threads) {
  if (frame_) return composite(frame, redrawn, output, threads);
  tracker.steady(redrawn.crops.bytes, style, threads);
  std::vector<std::shared_ptr<const subjects::Overlay>> overlays(subjects_.size());
  subjects::composite(frame, subjects_, redrawn.crops.bytes, redrawn.compositing, output, threads, overlays);
  tracker.keep(overlays);
}

Scene Cropper::find(cpu::Rgb photo, const Where& where, int size) const {
  if (spec.finds_subjects()) {
    return {photo.size, subjects::find_subjects(photo, segmenter(), where, resources.threads)};
  }
  return {photo, cpu::network_size(photo.size, size ? size : spec.size, spec.stride), resources.threads};
}

Scene Cropper::track(Tracker& tracker, cpu::Rgb frame, int size) const {
  if (!spec.finds_subjects()) return find(frame, {}, size);
  return {frame.size, tracker.track(frame, segmenter(), resources.threads)};
}

Scene Cropper::find_example(cpu::Rgb image, bool whole) const {
  return find(image, {{}, {}, whole, kExampleConfidence}, 0);
}

Scene Cropper::of_crop(cpu::Rgb image) const {
  Scene scene = find(image, {{}, {}, false, 0}, 0);
  return scene.crop_count() > 0 ? scene : find_example(image, true);
}

subjects::Segmenter Cropper::segmenter() const {
  const auto run = [this](std::span<const std::uint8_t> pixels, int count, cpu::ImageSize size) {
    std::vector<Inputs> rows;
    for (int row = 0; row < count; ++row) {
      rows.push_back({{"pixels", pixel_row(&pixels[row * 3 * size.area()], size)}});
    }
    std::vector<float> packed;
    for (const Stack& output : networks.run("finder", rows, resources.batch_size)) {
      const std::span values = output.view().values<float>();
      packed.insert(packed.end(), values.begin(), values.end());
    }
    return packed;
  };
  return {run, spec.size, spec.parts, spec.margin};
}

}  // namespace zstgan::runtime
