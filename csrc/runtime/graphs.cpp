#include "runtime/graphs.h"

#include <algorithm>
#include <cmath>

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

TensorView pixels_of(const Batch& batch) {
  return {{batch.count, batch.height, batch.width, 3}, Element::kUint8, batch.pixels.data()};
}

// Calls visit(index in [N, H, W, 3], index in [N, 3, H, W]) for each value.
template <class Visit>
void for_each_value(const Batch& batch, Visit visit) {
  const std::size_t plane = batch.image_bytes() / 3;
  for (std::size_t start = 0; start < batch.pixels.size(); start += 3 * plane) {
    for (std::size_t channel = 0; channel < 3; ++channel) {
      for (std::size_t pixel = 0; pixel < plane; ++pixel) {
        visit(start + 3 * pixel + channel, start + channel * plane + pixel);
      }
    }
  }
}

Tensor to_signal(const Batch& batch) {
  Tensor signal{{batch.count, 3, batch.height, batch.width}, std::vector<float>(batch.pixels.size())};
  for_each_value(batch, [&](std::size_t packed, std::size_t planar) {
    signal.values[planar] = batch.pixels[packed] / 127.5f - 1;
  });
  return signal;
}

}  // namespace

Tensor repeated(std::span<const float> values, std::int64_t count) {
  Tensor rows{{count, std::ssize(values)}, {}};
  for (std::int64_t row = 0; row < count; ++row)
    rows.values.insert(rows.values.end(), values.begin(), values.end());
  return rows;
}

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

GraphBackend::GraphBackend(const Folder& folder, const Settings& settings, Export graphs, Loader load)
    : folder_(folder),
      batch_size_(settings.batch_size),
      export_(std::move(graphs)),
      load_(std::move(load)),
      has_one_graph_(folder.finds_subjects() || folder.files.contains(export_.role("redraw"))) {
  if (has_one_graph_) {
    graph("redraw");
  } else {
    graph("content_encoder");
    graph("generator");
  }
  if (folder.finds_subjects()) graph("finder");
}

template <class T>
std::pair<Shape, std::vector<T>> GraphBackend::run(const std::string& name, const Inputs& inputs) {
  Graph& network = graph(name);
  const std::int64_t count = inputs.begin()->second.shape.at(0),
                     step = std::min(network.max_batch(), batch_size_);
  Shape shape;
  std::vector<T> values;
  for (std::int64_t first = 0; first < count; first += step) {
    const std::int64_t rows = std::min(step, count - first);
    Inputs batch;
    for (const auto& [port, input] : inputs) batch[port] = input.rows(first, rows);
    const TensorView output = network.run(batch);
    check_fit(output.element == kElement<T> && !output.shape.empty() && output.shape[0] == rows);
    shape = output.shape;
    shape[0] = count;
    values.reserve(element_count(shape));
    const std::span<const T> more = output.values<T>();
    values.insert(values.end(), more.begin(), more.end());
  }
  return {std::move(shape), std::move(values)};
}

Tensor GraphBackend::floats(const std::string& name, const Inputs& inputs) {
  auto [shape, values] = run<float>(name, inputs);
  return {std::move(shape), std::move(values)};
}

Batch GraphBackend::redraw(const Batch& images, std::span<const float> style) {
  return paint(images, style, {});
}

Batch GraphBackend::redraw_subjects(const Squares& squares, std::span<const float> style, float keep) {
  const Tensor keeps = repeated({&keep, 1}, squares.images.count);
  return paint(squares.images, style,
               {{"mask", TensorView::of(squares.masks)},
                {"parts", TensorView::of(squares.parts)},
                {"keep", TensorView::of(keeps)}});
}

// `inputs` are those that only a model with a segmenter takes.
Batch GraphBackend::paint(const Batch& images, std::span<const float> style, Inputs inputs) {
  const Tensor styles = repeated(style, images.count);
  if (!has_one_graph_) return paint_in_two_graphs(images, styles);
  inputs.insert({{"pixels", pixels_of(images)}, {"style", TensorView::of(styles)}});
  auto [shape, levels] = run<std::uint8_t>("redraw", inputs);
  check_fit(shape == inputs.at("pixels").shape);
  Batch results(images.count, images.height, images.width);
  results.pixels = std::move(levels);
  return results;
}

Batch GraphBackend::paint_in_two_graphs(const Batch& images, const Tensor& styles) {
  const Tensor source = to_signal(images);
  const Tensor content = floats("content_encoder", {{"picture", TensorView::of(source)}});
  const Tensor result = floats("generator", {{"content", TensorView::of(content)},
                                             {"style", TensorView::of(styles)},
                                             {"source", TensorView::of(source)}});
  check_fit(result.shape == source.shape);
  Batch results(images.count, images.height, images.width);
  for_each_value(results, [&](std::size_t packed, std::size_t planar) {
    const long level = std::lrint((result.values[planar] + 1) * 127.5f);
    results.pixels[packed] = static_cast<std::uint8_t>(std::clamp(level, 0L, 255L));
  });
  return results;
}

std::vector<float> GraphBackend::style_of_image(const Batch& square) {
  return floats("visual_encoder", {{"picture", TensorView::of(to_signal(square))}}).values;
}

std::vector<float> GraphBackend::look(const Batch& images) {
  return floats("finder", {{"pixels", pixels_of(images)}}).values;
}

std::vector<float> GraphBackend::style_of_subject(const Squares& square) {
  return floats("visual_encoder", {{"picture", TensorView::of(to_signal(square.images))},
                                   {"mask", TensorView::of(square.masks)},
                                   {"parts", TensorView::of(square.parts)}})
      .values;
}

std::vector<float> GraphBackend::style_of_description(std::span<const float> description) {
  const Tensor described = repeated(description, 1),
               noise = repeated(std::vector<float>(folder_.noise_size), 1);
  return floats("attribute_encoder",
                {{"description", TensorView::of(described)}, {"noise", TensorView::of(noise)}})
      .values;
}

Graph& GraphBackend::graph(const std::string& name) {
  if (!graphs_.contains(name)) {
    std::unique_ptr<Graph> loaded = load_(name);
    if (!export_.checked) compare_with_expected(*loaded, name, folder_, export_);
    graphs_[name] = std::move(loaded);
  }
  return *graphs_.at(name);
}

void GraphBackend::check_fit(bool fits) const {
  if (!fits) fail(ZSTGAN_BAD_FILE, "The graphs of ", folder_.path.string(), " do not match its manifest.");
}

}  // namespace zstgan::runtime
