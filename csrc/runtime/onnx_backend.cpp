// An export's graphs on ONNX Runtime.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "runtime/failure.h"
#include "runtime/graphs.h"
#include "runtime/sentence_encoder.h"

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

  Tensor run(const Inputs& inputs) override { return run_on(inputs); }

  // Each input has a shape and values. The result is the first output.
  template <class Input>
  Tensor run_on(const std::map<std::string, const Input*>& inputs) {
    const auto host = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    std::vector<const char*> names;
    std::vector<Ort::Value> values;
    for (const auto& [name, input] : inputs) {
      if (!used_.contains(name)) continue;
      names.push_back(name.c_str());
      // It only reads its inputs, but has no constructor for constant ones.
      auto& [shape, content] = const_cast<Input&>(*input);
      values.push_back(
          Ort::Value::CreateTensor(host, content.data(), content.size(), shape.data(), shape.size()));
    }
    const auto output = session_.GetOutputNameAllocated(0, Ort::AllocatorWithDefaultOptions());
    const char* output_name = output.get();
    const auto outputs =
        session_.Run(Ort::RunOptions(), names.data(), values.data(), names.size(), &output_name, 1);
    const Shape shape = outputs[0].GetTensorTypeAndShapeInfo().GetShape();
    const float* first = outputs[0].GetTensorData<float>();
    return {shape, {first, first + element_count(shape)}};
  }

 private:
  Ort::Env environment_ = shared_environment();
  Ort::Session session_;
  std::set<std::string> used_;
};

struct Integers {
  Shape shape;
  std::vector<std::int64_t> values;
};

}  // namespace

std::unique_ptr<Backend> open_onnx(const Folder& folder, const Settings& settings, Device device) try {
  const Export graphs = folder.best_export("onnx", device.gpu.has_value());
  return std::make_unique<GraphBackend>(folder, graphs, [=, &folder](const std::string& name) {
    return std::make_unique<OnnxGraph>(folder.read(graphs.role(name)), settings.threads, device);
  });
} catch (const Ort::Exception& error) {
  fail(ZSTGAN_UNAVAILABLE, "ONNX Runtime cannot load the graphs on ", device.name(), ": ", error.what());
}

TokenGraph open_token_graph(const std::string& content, int threads) try {
  return [graph = std::make_shared<OnnxGraph>(content, threads, Device{})](std::vector<std::int64_t> tokens) {
    const auto filled = [count = std::ssize(tokens)](std::int64_t value) {
      return Integers{{1, count}, std::vector(count, value)};
    };
    const Integers mask = filled(1), types = filled(0), ids{mask.shape, std::move(tokens)};
    return graph->run_on<Integers>(
        {{"input_ids", &ids}, {"attention_mask", &mask}, {"token_type_ids", &types}});
  };
} catch (const Ort::Exception& error) {
  fail(ZSTGAN_UNAVAILABLE, "ONNX Runtime cannot load the sentence encoder: ", error.what());
}

}  // namespace zstgan::runtime
