#include "runtime/graphs.h"

#include <algorithm>
#include <cmath>

#include "ops/cpu/image/colour.h"
#include "runtime/failure.h"

namespace zstgan::runtime {
namespace {

// As in zstgan/runtime/backends/expected.py: in grey levels, or 255ths of the range of PyTorch's output.
constexpr double kMostLevels = 1.0;
constexpr double kMostRootMeanSquareLevels = 2.55;  // 40 dB

template <class T>
constexpr Element kElement = std::is_same_v<T, float> ? Element::kFloat : Element::kUint8;

template <class T>
bool agrees(const TensorView& output, const Tensor& expected, std::string_view precision) {
  if (output.element != kElement<T> || output.shape != expected.shape || expected.values.empty())
    return false;
  const std::span<const T> actual = output.values<T>();
  const auto [low, high] = std::ranges::minmax(expected.values);
  const double level = expected.stored_as_bytes ? 1 : std::max(high - low, 1e-6f) / 255;
  double largest = 0, squares = 0;
  for (std::size_t index = 0; index < actual.size(); ++index) {
    const double error = std::abs(actual[index] - expected.values[index]) / level;
    if (!std::isfinite(error)) return false;
    largest = std::max(largest, error);
    squares += error * error;
  }
  if (precision == "fp32") return largest <= kMostLevels;
  return std::sqrt(squares / static_cast<double>(actual.size())) <= kMostRootMeanSquareLevels;
}

// `redraw`, from the two graphs of an export of format 1.
class TwoStepRedraw final : public Graph {
 public:
  explicit TwoStepRedraw(const GraphBackend::Loader& load)
      : content_encoder_(load("content_encoder")), generator_(load("generator")) {}

  int max_batch() const override { return generator_->max_batch(); }

  TensorView run(const Inputs& inputs) override {
    const Tensor source = to_signal(inputs.at("pixels"));
    const TensorView content = content_encoder_->run({{"picture", TensorView::of(source)}});
    const TensorView result = generator_->run(
        {{"content", content}, {"style", inputs.at("style")}, {"source", TensorView::of(source)}});
    if (result.shape != source.shape) fail(ZSTGAN_BAD_FILE, "The graphs do not match the manifest.");
    levels_.resize(source.values.size());
    const float* signal = result.values<float>().data();
    const std::size_t bytes = 3 * source.shape[2] * source.shape[3];
    for (std::size_t image = 0; image < levels_.size(); image += bytes) {
      for (int c = 0; c < 3; ++c) {
        for (std::size_t at = c; at < bytes; at += 3)
          cpu::store(&levels_[image + at], (*signal++ + 1) * 127.5f);
      }
    }
    return {inputs.at("pixels").shape, Element::kUint8, levels_.data()};
  }

 private:
  std::unique_ptr<Graph> content_encoder_, generator_;
  std::vector<std::uint8_t> levels_;
};

}  // namespace

// The first stored case is a single image of the training size, which every engine takes.
void compare_with_expected(Graph& graph, const std::string& name, const Folder& folder,
                           const Export& graphs) {
  const Tensors stored = folder.read_tensors("expected");
  const std::string prefix = name + "/0/";
  std::map<std::string, std::vector<std::uint8_t>> levels;
  Inputs inputs;
  for (const auto& [key, tensor] : stored) {
    if (!key.starts_with(prefix)) continue;
    TensorView& input = inputs[key.substr(prefix.size())] = TensorView::of(tensor);
    if (!tensor.stored_as_bytes) continue;
    levels[key].assign(tensor.values.begin(), tensor.values.end());
    input = {tensor.shape, Element::kUint8, levels[key].data()};
  }
  if (inputs.erase("output") == 1) {
    const Tensor& expected = stored.at(prefix + "output");
    const auto compare = expected.stored_as_bytes ? agrees<std::uint8_t> : agrees<float>;
    if (compare(graph.run(inputs), expected, graphs.precision)) return;
  }
  fail(ZSTGAN_FAILED, "The ", graphs.format, " ", name, " of ", folder.path.string(),
       " does not give the expected output here. Export again on this machine.");
}

GraphBackend::Loader export_loader(const Folder& folder, const Export& graphs, GraphBackend::Loader load) {
  const auto checked = [&folder, graphs, load](const std::string& name) {
    std::unique_ptr<Graph> graph = load(name);
    if (!graphs.checked) compare_with_expected(*graph, name, folder, graphs);
    return graph;
  };
  if (folder.finds_subjects() || folder.files.contains(graphs.role("redraw"))) return checked;
  return [checked](const std::string& name) -> std::unique_ptr<Graph> {
    if (name != "redraw") return checked(name);
    return std::make_unique<TwoStepRedraw>(checked);
  };
}

GraphBackend::GraphBackend(const Folder& folder, std::string its_precision, Loader load)
    : precision(std::move(its_precision)), load_(std::move(load)) {
  graph("redraw");
  if (folder.finds_subjects()) graph("finder");
}

void GraphBackend::redraw_on_device(const DeviceBatch&, std::span<const float>) {
  fail(ZSTGAN_UNAVAILABLE, "Only the tensorrt backend takes device buffers.");
}

Graph& GraphBackend::graph(const std::string& graph_name) {
  if (!graphs_.contains(graph_name)) graphs_.emplace(graph_name, load_(graph_name));
  return *graphs_.at(graph_name);
}

}  // namespace zstgan::runtime
