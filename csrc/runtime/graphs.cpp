#include "runtime/graphs.h"

#include <algorithm>
#include <cmath>

#include "runtime/failure.h"

namespace zstgan::runtime {
namespace {

// As in zstgan/runtime/backends/expected.py: in 255ths of the range of PyTorch's output.
constexpr double kMostLevels = 1.0;
constexpr double kMostRootMeanSquareLevels = 2.55;  // 40 dB

bool agrees(const Tensor& actual, const Tensor& expected, std::string_view precision) {
  if (actual.shape != expected.shape || expected.values.empty()) return false;
  const auto [low, high] = std::ranges::minmax(expected.values);
  const double level = std::max(high - low, 1e-6f) / 255;
  double largest = 0, squares = 0;
  for (std::size_t index = 0; index < actual.values.size(); ++index) {
    const double error = std::abs(actual.values[index] - expected.values[index]) / level;
    if (!std::isfinite(error)) return false;
    largest = std::max(largest, error);
    squares += error * error;
  }
  if (precision == "fp32") return largest <= kMostLevels;
  return std::sqrt(squares / static_cast<double>(actual.values.size())) <= kMostRootMeanSquareLevels;
}

// Calls visit(index in [N, H, W, 3], index in [N, 3, H, W]) for each value.
template <class Visit>
void for_each_value(const Batch& batch, Visit visit) {
  const std::size_t plane = batch.picture_bytes() / 3;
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

GraphBackend::GraphBackend(const Folder& folder, Export graphs, Loader load)
    : folder_(folder), export_(std::move(graphs)), load_(std::move(load)) {
  graph("content_encoder");
  graph("generator");
  if (folder.finds_subjects()) graph("finder");
}

Batch GraphBackend::redraw(const Batch& pictures, std::span<const float> style) {
  return paint(pictures, style, {}, {});
}

Batch GraphBackend::redraw_subjects(const Squares& squares, std::span<const float> style, float keep) {
  const Tensor keeps = repeated({&keep, 1}, squares.pictures.count);
  return paint(squares.pictures, style, {{"mask", &squares.masks}, {"keep", &keeps}},
               {{"mask", &squares.masks}, {"parts", &squares.parts}, {"keep", &keeps}});
}

// The two lists are the inputs that the graphs of only some models take.
Batch GraphBackend::paint(const Batch& pictures, std::span<const float> style, Inputs for_content,
                          Inputs for_generator) {
  const Tensor source = to_signal(pictures), styles = repeated(style, pictures.count);
  for_content["picture"] = &source;
  const Tensor content = graph("content_encoder").run(for_content);
  for_generator.insert({{"content", &content}, {"style", &styles}, {"source", &source}});
  const Tensor result = graph("generator").run(for_generator);
  if (result.shape != source.shape) {
    fail(ZSTGAN_BAD_FILE, "The graphs of ", folder_.path.string(), " do not match its manifest.");
  }
  Batch results(pictures.count, pictures.height, pictures.width);
  for_each_value(results, [&](std::size_t packed, std::size_t planar) {
    const long level = std::lrint((result.values[planar] + 1) * 127.5f);
    results.pixels[packed] = static_cast<std::uint8_t>(std::clamp(level, 0L, 255L));
  });
  return results;
}

std::vector<float> GraphBackend::style_of_picture(const Batch& square) {
  const Tensor picture = to_signal(square);
  return graph("visual_encoder").run({{"picture", &picture}}).values;
}

std::vector<float> GraphBackend::look(const Batch& pictures) {
  const Tensor picture = to_signal(pictures);
  return graph("finder").run({{"picture", &picture}}).values;
}

std::vector<float> GraphBackend::style_of_subject(const Squares& square) {
  const Tensor picture = to_signal(square.pictures);
  return graph("visual_encoder")
      .run({{"picture", &picture}, {"mask", &square.masks}, {"parts", &square.parts}})
      .values;
}

std::vector<float> GraphBackend::style_of_description(std::span<const float> description) {
  const Tensor described = repeated(description, 1),
               noise = repeated(std::vector<float>(folder_.noise_size), 1);
  return graph("attribute_encoder").run({{"description", &described}, {"noise", &noise}}).values;
}

Graph& GraphBackend::graph(const std::string& name) {
  if (!graphs_.contains(name)) {
    std::unique_ptr<Graph> loaded = load_(name);
    if (!export_.checked) compare_with_expected(*loaded, name);
    graphs_[name] = std::move(loaded);
  }
  return *graphs_.at(name);
}

// The first stored case is a single picture of the training size, which every engine takes.
void GraphBackend::compare_with_expected(Graph& graph, const std::string& name) const {
  const Tensors stored = folder_.read_tensors("expected");
  const std::string prefix = name + "/0/";
  Inputs inputs;
  for (const auto& [key, tensor] : stored) {
    if (key.starts_with(prefix)) inputs[key.substr(prefix.size())] = &tensor;
  }
  const auto output = inputs.extract("output");
  if (!output || !agrees(graph.run(inputs), *output.mapped(), export_.precision)) {
    fail(ZSTGAN_FAILED, "The ", export_.format, " ", name, " of ", folder_.path.string(),
         " does not give the expected output here. Export again on this machine.");
  }
}

}  // namespace zstgan::runtime
