// libzstgan's backends: each loads graphs by name, when they are first run.
#pragma once

#include <functional>

#include "runtime/backend.h"
#include "runtime/folder.h"

namespace zstgan::runtime {

// zstgan_options with the defaults filled in.
struct Settings {
  int threads;
  int size;
  int batch_size;
  int max_size;  // 0 if the caller gave none
};

struct Device {
  std::optional<int> gpu;  // none for the CPU

  std::string name() const { return gpu ? "cuda:" + std::to_string(*gpu) : "cpu"; }
};

// The arguments of zstgan_translate_on_device.
struct DeviceBatch {
  const float* images;
  float* results;
  int count;
  int height;
  int width;
  void* stream;
};

class GraphBackend : public Backend {
 public:
  using Loader = std::function<std::unique_ptr<Graph>(const std::string& graph)>;

  // The graphs that every photo needs are loaded at once, so that `auto` can go on to another backend.
  GraphBackend(const Folder& folder, std::string its_precision, Loader load);

  int max_batch(const std::string& graph_name) override { return graph(graph_name).max_batch(); }
  TensorView run(const std::string& graph_name, const Inputs& inputs) override {
    return graph(graph_name).run(inputs);
  }
  virtual void redraw_on_device(const DeviceBatch& batch, std::span<const float> style);

  const std::string precision;

 protected:
  Graph& graph(const std::string& graph_name);

 private:
  Loader load_;
  std::map<std::string, std::unique_ptr<Graph>> graphs_;
};

// Throws unless `graph` gives the output that PyTorch gave for the first of the folder's stored cases.
void compare_with_expected(Graph& graph, const std::string& name, const Folder& folder, const Export& graphs);

// Adds that comparison to `load`, unless the export says that it was checked. It also supplies the `redraw`
// graph that exports of format 1 lack.
GraphBackend::Loader export_loader(const Folder& folder, const Export& graphs, GraphBackend::Loader load);

// Each throws ZSTGAN_UNAVAILABLE where it cannot run. One that needs a library exists only if it was found.
// The backend keeps a reference to the folder.
using Opener = std::unique_ptr<GraphBackend>(const Folder&, const Settings&, Device);
Opener open_onnx, open_tensorrt, open_torchscript;

}  // namespace zstgan::runtime
