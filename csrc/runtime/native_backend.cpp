// The engine in csrc/engine. To redraw whole frames it needs no export and no other library.
#include "engine/attribute_encoder.h"
#include "engine/engine.h"
#include "runtime/backend.h"
#include "runtime/failure.h"
#include "runtime/from_weights.h"

namespace zstgan::runtime {
namespace {

engine::Engine load_engine(const Folder& folder, int threads) {
  return from_weights(folder,
                      [&](const auto& weights) { return engine::Engine(folder.plan, weights, threads); });
}

class NativeBackend final : public Backend {
 public:
  NativeBackend(const Folder& folder, const Settings& settings)
      : folder_(folder), settings_(settings), engine_(load_engine(folder, settings.threads)) {
    if (folder.finds_subjects()) graphs();
  }

  std::string precision() const override { return "fp32"; }

  Batch redraw(const Batch& images, std::span<const float> style) override {
    Batch results(images.count, images.height, images.width);
    engine_.redraw(images.pixels, {images.width, images.height}, style, results.pixels);
    return results;
  }

  std::vector<float> style_of_image(const Batch& square) override { return graphs().style_of_image(square); }

  std::vector<float> style_of_description(std::span<const float> description) override {
    if (!attribute_encoder_) {
      from_weights(folder_,
                   [&](const auto& weights) { attribute_encoder_.emplace(folder_.attribute_plan, weights); });
    }
    return attribute_encoder_->run(description, std::vector<float>(folder_.noise_size));
  }

  std::vector<float> look(const Batch& images) override { return graphs().look(images); }

  Batch redraw_subjects(const Squares& squares, std::span<const float> style, float keep) override {
    const Batch& images = squares.images;
    Batch results(images.count, images.height, images.width);
    engine_.redraw_subjects(images.pixels, {images.width, images.height}, squares.masks.values,
                            squares.parts.values, keep, style, results.pixels);
    return results;
  }

  std::vector<float> style_of_subject(const Squares& square) override {
    return graphs().style_of_subject(square);
  }

 private:
  // The engine has no segmenter and no visual encoder, so it borrows those of a backend that runs graphs.
  Backend& graphs() {
    for (const char* name : {"onnx", "torchscript"}) {
      if (graphs_) break;
      Settings other = settings_;
      other.backend = name;
      other.device = "cpu";
      try {
        graphs_ = open_backend(folder_, other).backend;
      } catch (const Failure& failure) {
        if (failure.status != ZSTGAN_UNAVAILABLE) throw;
      }
    }
    if (!graphs_ && folder_.finds_subjects()) {
      fail(ZSTGAN_UNAVAILABLE,
           "This model's segmenter needs an export, and a libzstgan with the onnx or torchscript backend. "
           "Run `zstgan-cli export` and build with -DONNXRuntime_ROOT=<folder>, or use a model with no "
           "segmenter, such as flowers-small.");
    }
    if (!graphs_) {
      fail(ZSTGAN_UNAVAILABLE,
           "A style from images needs an export, and the onnx or torchscript backend. "
           "Use a class, or a file from `zstgan-cli style`.");
    }
    return *graphs_;
  }

  const Folder& folder_;
  Settings settings_;
  engine::Engine engine_;
  std::optional<engine::AttributeEncoder> attribute_encoder_;
  std::unique_ptr<Backend> graphs_;
};

}  // namespace

std::unique_ptr<Backend> open_native(const Folder& folder, const Settings& settings, Device device) {
  if (device.gpu) fail(ZSTGAN_UNAVAILABLE, "The native backend runs on the CPU, not on ", device.name(), ".");
  return std::make_unique<NativeBackend>(folder, settings);
}

}  // namespace zstgan::runtime
