// An export's graphs on ONNX Runtime.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>

#include "runtime/failure.h"
#include "runtime/graphs.h"
#include "runtime/text_encoder.h"

namespace zstgan::runtime {
namespace {

// ONNX Runtime would report its use over the network. The variable is set as the library loads, before the
// program has threads that might be reading others.
[[gnu::constructor]] void opt_out_of_telemetry() { setenv("ORT_DISABLE_TELEMETRY", "1", 0); }

// A counted reference to the process's one.
Ort::Env shared_environment() {
  if (!OrtGetApiBase()->GetApi(ORT_API_VERSION)) {
    fail(ZSTGAN_UNAVAILABLE, "ONNX Runtime ", OrtGetApiBase()->GetVersionString(),
         " is older than the one that libzstgan was built with.");
  }
  Ort::Env environment(ORT_LOGGING_LEVEL_FATAL, "zstgan");
  environment.DisableTelemetryEvents();  // For the releases that do not read the variable.
  return environment;
}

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
  // The default search times every algorithm again for each new shape.
  const char* keys[] = {"device_id", "use_tf32", "cudnn_conv_algo_search"};
  const char* values[] = {index.c_str(), "0", "HEURISTIC"};
  Ort::ThrowOnError(api.UpdateCUDAProviderOptions(cuda, keys, values, std::size(keys)));
  // This throws if CUDA's libraries are missing, where Python's session would go on with the CPU.
  // session.disable_cpu_ep_fallback is no use here: the provider leaves the arithmetic of shapes to the CPU.
  options.AppendExecutionProvider_CUDA_V2(*cuda);
  return options;
}

// Where inputs and outputs wait on the host. The session's arena hands the same blocks out again.
Ort::MemoryInfo host_memory(Device device) {
  if (!device.gpu) return Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  // Before 1.23, every GPU's pinned memory has the first GPU's number.
  return {"CudaPinned", OrtDeviceAllocator, ORT_API_VERSION < 23 ? 0 : *device.gpu, OrtMemTypeCPUOutput};
}

constexpr TypeTable<ONNXTensorElementDataType> kOnnxTypes{ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
                                                          ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8,
                                                          ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64};

class OnnxGraph final : public Graph {
 public:
  OnnxGraph(const std::string& content, int threads, Device device)
      : session_(environment_, content.data(), content.size(), session_options(threads, device)),
        host_(host_memory(device)),
        allocator_(session_, host_),
        output_name_(session_.GetOutputNameAllocated(0, Ort::AllocatorWithDefaultOptions()).get()) {
    for (std::size_t index = 0; index < session_.GetInputCount(); ++index) {
      used_.insert(session_.GetInputNameAllocated(index, Ort::AllocatorWithDefaultOptions()).get());
    }
  }

  // The result is the first output.
  TensorView run(const Inputs& inputs) override {
    output_ = Ort::Value(nullptr);
    std::vector<Ort::Value> staged;
    Ort::IoBinding binding(session_);
    for (const auto& [name, input] : inputs) {
      if (!used_.contains(name)) continue;
      staged.push_back(Ort::Value::CreateTensor(allocator_, input.shape.data(), input.shape.size(),
                                                type_in(kOnnxTypes, input.element)));
      std::memcpy(staged.back().GetTensorMutableRawData(), input.data, input.bytes());
      binding.BindInput(name.c_str(), staged.back());
    }
    binding.BindOutput(output_name_.c_str(), host_);
    binding.SynchronizeInputs();
    session_.Run(Ort::RunOptions(), binding);
    binding.SynchronizeOutputs();
    output_ = std::move(binding.GetOutputValues().at(0));
    const auto info = output_.GetTensorTypeAndShapeInfo();
    return {info.GetShape(), element_in(kOnnxTypes, info.GetElementType()), output_.GetTensorRawData()};
  }

 private:
  Ort::Env environment_ = shared_environment();
  Ort::Session session_;
  Ort::MemoryInfo host_;
  Ort::Allocator allocator_;
  std::string output_name_;
  std::set<std::string> used_;
  Ort::Value output_{nullptr};
};

}  // namespace

std::unique_ptr<GraphBackend> open_onnx(const Folder& folder, const Settings& settings, Device device) try {
  Export graphs = folder.best_export("onnx", device.gpu.has_value());
  // The export's check ran on a CPU, and the CUDA provider reports some failures only when it first runs.
  if (device.gpu) graphs.checked = false;
  const auto load = [=, &folder](const std::string& name) {
    return std::make_unique<OnnxGraph>(folder.read(graphs.role(name)), settings.threads, device);
  };
  return std::make_unique<GraphBackend>(folder, graphs.precision, export_loader(folder, graphs, load));
} catch (const Ort::Exception& error) {
  fail(ZSTGAN_UNAVAILABLE, "ONNX Runtime cannot load the graphs on ", device.name(), ": ", error.what());
}

std::unique_ptr<Graph> open_token_graph(const std::string& content, int threads) try {
  return std::make_unique<OnnxGraph>(content, threads, Device{});
} catch (const Ort::Exception& error) {
  fail(ZSTGAN_UNAVAILABLE, "ONNX Runtime cannot load the sentence encoder: ", error.what());
}

}  // namespace zstgan::runtime
