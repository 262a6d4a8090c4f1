// An export's graphs on libtorch.
#include <ATen/ops/empty.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/cuda.h>

#include <cstring>

#include "runtime/failure.h"
#include "runtime/graphs.h"

namespace zstgan::runtime {
namespace {

constexpr TypeTable<c10::ScalarType> kTypes{c10::kFloat, c10::kByte, c10::kLong};

class TorchScriptGraph final : public Graph {
 public:
  TorchScriptGraph(std::string content, Device device) : device_(device.name()) {
    std::istringstream stream(std::move(content));
    module_ = torch::jit::load(stream, device_);
  }

  TensorView run(const Inputs& inputs) override try {
    const c10::InferenceMode inference;
    // The optimiser would profile and compile again for each new shape.
    const torch::jit::GraphOptimizerEnabledGuard optimise(false);
    const c10::DeviceGuard on_device(device_);
    torch::jit::Kwargs arguments;
    for (const auto& [name, input] : inputs) {
      const at::Tensor staged = on_host(input.shape, type_in(kTypes, input.element));
      std::memcpy(staged.data_ptr(), input.data, input.bytes());
      arguments[name] = staged.to(device_, staged.scalar_type(), /*non_blocking=*/true);
    }
    const at::Tensor output = module_.forward({}, arguments).toTensor();
    output_ = on_host(output.sizes(), output.scalar_type()).copy_(output);
    return {output_.sizes().vec(), element_in(kTypes, output_.scalar_type()), output_.const_data_ptr()};
  } catch (const c10::Error& error) {
    fail(ZSTGAN_FAILED, "libtorch failed: ", error.what_without_backtrace());
  }

 private:
  // libtorch keeps pinned blocks, and hands them out again.
  at::Tensor on_host(c10::IntArrayRef shape, c10::ScalarType type) const {
    return at::empty(shape, c10::TensorOptions(type).pinned_memory(device_.is_cuda()));
  }

  c10::Device device_;
  torch::jit::Module module_;
  at::Tensor output_;
};

}  // namespace

std::unique_ptr<GraphBackend> open_torchscript(const Folder& folder, const Settings&, Device device) try {
  const Export graphs = folder.best_export("torchscript", device.gpu.has_value());
  if (const int gpus = device.gpu ? static_cast<int>(torch::cuda::device_count()) : 0; device.gpu >= gpus) {
    fail(ZSTGAN_UNAVAILABLE, "The device ", device.name(), " cannot run: libtorch finds ", gpus,
         " GPUs here.", gpus == 0 ? " It must be a CUDA build, with a driver new enough for that CUDA." : "");
  }
  const auto load = [=, &folder](const std::string& name) {
    return std::make_unique<TorchScriptGraph>(folder.read(graphs.role(name)), device);
  };
  return std::make_unique<GraphBackend>(folder, graphs.precision, export_loader(folder, graphs, load));
} catch (const c10::Error& error) {
  fail(ZSTGAN_UNAVAILABLE, "libtorch cannot load the graphs: ", error.what_without_backtrace());
}

}  // namespace zstgan::runtime
