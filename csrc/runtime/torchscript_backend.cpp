// An export's graphs on libtorch.
#include <ATen/ops/from_blob.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/cuda.h>

#include "runtime/failure.h"
#include "runtime/graphs.h"

namespace zstgan::runtime {
namespace {

class TorchScriptGraph final : public Graph {
 public:
  TorchScriptGraph(std::string content, Device device) : device_(device.name()) {
    std::istringstream stream(std::move(content));
    module_ = torch::jit::load(stream, device_);
  }

  Tensor run(const Inputs& inputs) override try {
    const c10::InferenceMode inference;
    // The optimiser would profile and compile again for each new shape.
    const torch::jit::GraphOptimizerEnabledGuard optimise(false);
    torch::jit::Kwargs arguments;
    for (const auto& [name, tensor] : inputs) {
      arguments[name] = at::from_blob(const_cast<float*>(tensor->values.data()), tensor->shape).to(device_);
    }
    const at::Tensor output = module_.forward({}, arguments).toTensor().cpu().contiguous();
    const float* first = output.const_data_ptr<float>();
    return {output.sizes().vec(), {first, first + output.numel()}};
  } catch (const c10::Error& error) {
    fail(ZSTGAN_FAILED, "libtorch failed: ", error.what_without_backtrace());
  }

 private:
  c10::Device device_;
  torch::jit::Module module_;
};

}  // namespace

std::unique_ptr<Backend> open_torchscript(const Folder& folder, const Settings&, Device device) try {
  const Export graphs = folder.best_export("torchscript", device.gpu.has_value());
  if (const int gpus = device.gpu ? static_cast<int>(torch::cuda::device_count()) : 0; device.gpu >= gpus) {
    fail(ZSTGAN_UNAVAILABLE, "The device ", device.name(), " cannot run: libtorch finds ", gpus,
         " GPUs here.");
  }
  return std::make_unique<GraphBackend>(folder, graphs, [=, &folder](const std::string& name) {
    return std::make_unique<TorchScriptGraph>(folder.read(graphs.role(name)), device);
  });
} catch (const c10::Error& error) {
  fail(ZSTGAN_UNAVAILABLE, "libtorch cannot load the graphs: ", error.what_without_backtrace());
}

}  // namespace zstgan::runtime
