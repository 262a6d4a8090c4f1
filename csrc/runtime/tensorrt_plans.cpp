#include "runtime/tensorrt_plans.h"

#include <NvInfer.h>
#include <NvOnnxParser.h>

#include <cstdlib>
#include <fstream>
#include <memory>
#include <mutex>
#include <utility>

#include "runtime/failure.h"

namespace zstgan::runtime {
namespace {

namespace fs = std::filesystem;
namespace trt = nvinfer1;

class ErrorLog final : public trt::ILogger {
 public:
  void log(Severity severity, const char* message) noexcept override {
    if (severity > Severity::kERROR) return;
    const std::scoped_lock lock(mutex_);
    errors_ += join(" ", message);
  }

  std::string take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(errors_, "");
  }

 private:
  std::mutex mutex_;
  std::string errors_;
};

// Never destroyed: TensorRT may log while a static model is freed at exit.
ErrorLog& error_log() {
  static auto* log = new ErrorLog;
  return *log;
}

template <class T>
T* made(T* object) {
  if (!object) fail(ZSTGAN_UNAVAILABLE, "TensorRT could not build an engine:", take_tensorrt_errors());
  return object;
}

// As export/tensorrt.py does it.
std::string build_plan(const std::string& onnx, const Folder& folder, const EngineRecord& engine) {
#if NV_TENSORRT_MAJOR >= 11
  constexpr trt::NetworkDefinitionCreationFlags kStronglyTyped = 0;  // there is no other kind
#else
  constexpr auto kStronglyTyped =
      1U << static_cast<unsigned>(trt::NetworkDefinitionCreationFlag::kSTRONGLY_TYPED);
#endif
  const std::unique_ptr<trt::IBuilder> builder(made(trt::createInferBuilder(error_log())));
  const std::unique_ptr<trt::INetworkDefinition> network(made(builder->createNetworkV2(kStronglyTyped)));
  const std::unique_ptr<nvonnxparser::IParser> parser(
      made(nvonnxparser::createParser(*network, error_log())));
  if (!parser->parse(onnx.data(), onnx.size())) {
    fail(ZSTGAN_UNAVAILABLE, "TensorRT cannot read the graph:", take_tensorrt_errors());
  }

  trt::IOptimizationProfile* profile = made(builder->createOptimizationProfile());
  for (int index = 0; index < network->getNbInputs(); ++index) {
    const trt::ITensor& input = *network->getInput(index);
    const int scale = std::string_view(input.getName()) == "content" ? folder.stride : 1;
    const auto set = [&](trt::OptProfileSelector which, int batch, int side) {
      trt::Dims shape = input.getDimensions();
      shape.d[0] = batch;
      for (int axis = 1; axis < shape.nbDims; ++axis) {
        if (shape.d[axis] < 0) shape.d[axis] = side / scale;
      }
      profile->setDimensions(input.getName(), which, shape);
    };
    set(trt::OptProfileSelector::kMIN, 1, folder.finds_subjects() ? folder.stride : 2 * folder.stride);
    set(trt::OptProfileSelector::kOPT, 1, folder.size);
    set(trt::OptProfileSelector::kMAX, engine.max_batch, engine.max_size);
  }
  const std::unique_ptr<trt::IBuilderConfig> config(made(builder->createBuilderConfig()));
  config->clearFlag(trt::BuilderFlag::kTF32);
  config->addOptimizationProfile(profile);
  const std::unique_ptr<trt::IHostMemory> plan(made(builder->buildSerializedNetwork(*network, *config)));
  return {static_cast<const char*>(plan->data()), plan->size()};
}

// Where the Python package keeps its caches. Empty if there is no such place.
fs::path cache_folder() {
  for (const auto& [variable, below] :
       {std::pair{"ZSTGAN_CACHE", ""}, {"XDG_CACHE_HOME", "zstgan"}, {"HOME", ".cache/zstgan"}}) {
    if (const char* folder = std::getenv(variable); folder && *folder) return fs::path(folder) / below;
  }
  return {};
}

}  // namespace

trt::ILogger& tensorrt_logger() { return error_log(); }

std::string take_tensorrt_errors() { return error_log().take(); }

// A plan's file is named after its checksum, so a damaged one is never handed to TensorRT. Nor is one that
// another process is still writing. A cache that cannot be written costs only time.
std::string cached_plan(const Folder& folder, const std::string& onnx_role, const EngineRecord& engine) {
  const std::string onnx = folder.read(onnx_role);
  if (cache_folder().empty()) return build_plan(onnx, folder, engine);
  const fs::path place = cache_folder() / "engines" /
                         sha256(join(folder.file(onnx_role).sha256, ' ', engine.version, ' ', engine.gpu, ' ',
                                     engine.max_batch, ' ', engine.max_size));
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(place, ignored)) {
    if (std::string plan = read_file(file); file.stem() == sha256(plan)) return plan;
  }
  std::string plan = build_plan(onnx, folder, engine);
  fs::create_directories(place, ignored);
  std::ofstream(place / (sha256(plan) + ".engine"), std::ios::binary) << plan;
  return plan;
}

}  // namespace zstgan::runtime
