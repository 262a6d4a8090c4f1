// TensorRT 10 and 11: a folder's engines if they suit this GPU, or else ones built from its ONNX graphs.
#include <algorithm>

#include "runtime/batcher.h"
#include "runtime/tensorrt_engine.h"
#include "runtime/tensorrt_plans.h"
#include "segment/segmenter.h"

namespace zstgan::runtime {
namespace {

class TensorRtBackend final : public GraphBackend {
 public:
  // `load` gives a TensorRtEngine.
  TensorRtBackend(const Folder& folder, const Export& engines, int gpu, Loader load)
      : GraphBackend(folder, engines.precision, export_loader(folder, engines, std::move(load))), gpu_(gpu) {}

  // The generator may still be reading the content encoder's buffer.
  ~TensorRtBackend() override {
    if (generator_) generator_->wait();
  }

  TensorView run(const std::string& graph_name, const Inputs& inputs) override {
    if (generator_) check(generator_->wait());
    return GraphBackend::run(graph_name, inputs);
  }

  // The caller's buffers are fp32, so this takes the two graphs that pass the content between them.
  void redraw_on_device(const DeviceBatch& batch, std::span<const float> style) override {
    auto& content_encoder = static_cast<TensorRtEngine&>(graph("content_encoder"));
    auto& generator = static_cast<TensorRtEngine&>(graph("generator"));
    if (batch.count > generator.max_batch()) {
      fail(ZSTGAN_BAD_ARGUMENT, "The engines take batches of up to ", generator.max_batch(),
           " on the device.");
    }
    const OnGpu on_gpu(gpu_);
    const auto stream = static_cast<cudaStream_t>(batch.stream);
    const TensorView images{{batch.count, 3, batch.height, batch.width}, Element::kFloat, batch.images};
    check(content_encoder.wait());
    check(generator.wait());
    generator_ = &generator;
    content_encoder.bind("picture", images);
    generator.bind("source", images);
    Stack styles;
    for (int row = 0; row < batch.count; ++row) styles.append(TensorView::row(style));
    generator.upload("style", styles.view(), stream);
    generator.bind("content", content_encoder.enqueue(nullptr, stream));
    generator.enqueue(batch.results, stream);
  }

 private:
  int gpu_;
  TensorRtEngine* generator_ = nullptr;  // once it has run on the device
};

// The graphs that every image goes through are tuned for full batches, and the others for one image.
Profile profile_for(const std::string& graph, const Folder& folder, const Settings& settings) {
  const int stride = folder.stride,
            usual = std::max(std::min(4 * settings.size, 2048), folder.longest_side());
  const int max_size = ((settings.max_size ? settings.max_size : usual) + stride - 1) / stride * stride;
  const int side = folder.finds_subjects() ? folder.size : max_size;
  // An engine sets memory aside for its largest input, so larger images get smaller batches.
  const int batch = std::clamp<int>(kMostBatchPixels / side / side, 1, settings.batch_size);
  const int max_batch = graph == "finder" ? std::min(batch, kMostSegmenterBatch) : batch;
  return {.usual_batch = graph == "redraw" || graph == "finder" ? max_batch : 1,
          .max_batch = max_batch,
          .least_size = folder.finds_subjects() ? subjects::kSegmenterStride : 2 * stride,
          .usual_size = std::min((settings.size + stride / 2) / stride * stride, max_size),
          .max_size = max_size};
}

std::array<int, 4> tensorrt_version() {
  return {getInferLibMajorVersion(), getInferLibMinorVersion(), getInferLibPatchVersion(),
          getInferLibBuildVersion()};
}

bool suits(const EngineRecord& engine, const GpuIdentity& gpu, const Settings& settings) {
  const auto [major, minor, patch, build] = tensorrt_version();
  return engine.runtime == "TensorRT" && engine.version == join(major, '.', minor, '.', patch) &&
         engine.gpu == gpu.name && engine.max_size >= std::max(settings.max_size, settings.size);
}

std::unique_ptr<GraphBackend> open_stored(const Folder& folder, const Export& engines, int gpu) {
  return std::make_unique<TensorRtBackend>(
      folder, engines, gpu, [engines, gpu, &folder](const std::string& name) {
        return std::make_unique<TensorRtEngine>(folder.read(engines.role(name)), gpu,
                                                engines.engine->max_size);
      });
}

std::unique_ptr<GraphBackend> open_built(const Folder& folder, const Settings& settings, int gpu,
                                         const GpuIdentity& identity) {
  Export engines = folder.best_export("onnx", true);
  engines.format = "tensorrt";
  engines.checked = true;  // Below, before each is cached.
  const auto load = [=, &folder](const std::string& name) -> std::unique_ptr<Graph> {
    const OnGpu on_gpu(gpu);
    const std::string onnx = folder.read(engines.role(name));
    const Profile profile = profile_for(name, folder, settings);
    std::unique_ptr<Graph> loaded;
    load_cached_plan(
        engine_cache_folder(),
        {folder.file(engines.role(name)).sha256, tensorrt_version(), identity, profile},
        [&] { return build_plan(onnx, profile, folder.stride); },
        [&](const std::string& plan) {
          auto engine = std::make_unique<TensorRtEngine>(plan, gpu, profile.max_size);
          compare_with_expected(*engine, name, folder, engines);
          loaded = std::move(engine);
        });
    return loaded;
  };
  return std::make_unique<TensorRtBackend>(folder, engines, gpu, load);
}

}  // namespace

std::unique_ptr<GraphBackend> open_tensorrt(const Folder& folder, const Settings& settings, Device device) {
  // First, since without a driver TensorRT crashes instead of failing.
  const GpuIdentity identity = find_gpu(*device.gpu);
  for (const Export& engines : folder.exports_in("tensorrt", true)) {
    if (!engines.engine || !suits(*engines.engine, identity, settings)) continue;
    try {
      return open_stored(folder, engines, *device.gpu);
    } catch (const Failure& failure) {
      if (failure.status != ZSTGAN_UNAVAILABLE) throw;  // TensorRT has reasons of its own to refuse a plan.
    }
  }
  return open_built(folder, settings, *device.gpu, identity);
}

}  // namespace zstgan::runtime
