// An export's graphs on ONNX Runtime.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <set>

#include "runtime/failure.h"
#include "runtime/graphs.h"

namespace zstgan::runtime {
namespace {

Ort::SessionOptions session_options(int threads, Device device) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(threads);
  // Sessions take turns, and one that spins while it waits takes the cores from the next.
  options.AddConfigEntry("session.force_spinning_stop", "1");
  if (!device.gpu) return options;

  if (std::ranges::count(Ort::GetAvailableProviders(), "CUDAExecutionProvider") == 0) {
    fail(ZSTGAN_UNAVAILABLE, "This ONNX Runtime was built without CUDA.");
  }
  const OrtApi& api = Ort::GetApi();
  OrtCUDAProviderOptionsV2* cuda = nullptr;
  Ort::ThrowOnError(api.CreateCUDAProviderOptions(&cuda));
  const std::shared_ptr<OrtCUDAProviderOptionsV2> owner(cuda, api.ReleaseCUDAProviderOptions);
  const std::string index = std::to_string(*device.gpu);
  const char *keys[] = {"device_id", "use_tf32"}, *values[] = {index.c_str(), "0"};
  Ort::ThrowOnError(api.UpdateCUDAProviderOptions(cuda, keys, values, std::size(keys)));
  options.AppendExecutionProvider_CUDA_V2(*cuda);
  return options;
}

class OnnxGraph final : public Graph {
 public:
  OnnxGraph(const std::string& content, int threads, Device device)
      : session_(environment_, content.data(), content.size(), session_options(threads, device)) {
    for (std::size_t index = 0; index < session_.GetInputCount(); ++index) {
      used_.insert(session_.GetInputNameAllocated(index, Ort::AllocatorWithDefaultOptions()).get());
    }
  }

  Tensor run(const Inputs& inputs) override {
    const auto host = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    std::vector<const char*> names;
    std::vector<Ort::Value> values;
    for (const auto& [name, tensor] : inputs) {
      if (!used_.contains(name)) continue;
      names.push_back(name.c_str());
      // It only reads its inputs, but has no constructor for constant ones.
      values.push_back(Ort::Value::CreateTensor(host, const_cast<float*>(tensor->values.data()),
                                                tensor->values.size(), tensor->shape.data(),
                                                tensor->shape.size()));
    }
    const char* output_name = "output";
    const auto outputs =
        session_.Run(Ort::RunOptions(), names.data(), values.data(), names.size(), &output_name, 1);
    const Shape shape = outputs[0].GetTensorTypeAndShapeInfo().GetShape();
    const float* first = outputs[0].GetTensorData<float>();
    return {shape, {first, first + element_count(shape)}};
  }

 private:
  Ort::Env environment_{ORT_LOGGING_LEVEL_FATAL, "zstgan"};  // a counted reference to the process's one
  Ort::Session session_;
  std::set<std::string> used_;
};

}  // namespace

std::unique_ptr<Backend> open_onnx(const Folder& folder, const Settings& settings, Device device) try {
  const Export graphs = folder.best_export("onnx", device.gpu.has_value());
  if (!OrtGetApiBase()->GetApi(ORT_API_VERSION)) {
    fail(ZSTGAN_UNAVAILABLE, "ONNX Runtime ", OrtGetApiBase()->GetVersionString(),
         " is older than the one that libzstgan was built with.");
  }
  return std::make_unique<GraphBackend>(folder, graphs, [=, &folder](const std::string& name) {
    return std::make_unique<OnnxGraph>(folder.read(graphs.role(name)), settings.threads, device);
  });
} catch (const Ort::Exception& error) {
  fail(ZSTGAN_UNAVAILABLE, "ONNX Runtime cannot load the graphs on ", device.name(), ": ", error.what());
}

}  // namespace zstgan::runtime
