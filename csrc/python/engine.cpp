#include "engine/engine.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <mutex>

#include "engine/word_encoder.h"
#include "python/arrays.h"
#include "python/bindings.h"
#include "python/tensor.h"
#include "python/tree.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

using Arrays = std::map<std::string, Floats>;

engine::Tensors tensors_of(const Arrays& arrays) {
  engine::Tensors tensors;
  for (const auto& [name, array] : arrays) tensors[name] = span_of(array);
  return tensors;
}

class Engine {
 public:
  Engine(const py::dict& manifest, const Arrays& weights, int threads)
      : engine_(engine::read_plan(Tree{manifest}), tensors_of(weights), threads) {
    check_threads(threads);
  }

  Pixels redraw(const Pixels& pixels, const Floats& styles) {
    return results_of(pixels, styles, [&](cpu::ImageSize size, std::span<std::uint8_t> results) {
      engine_.redraw(span_of(pixels), size, span_of(styles), results);
    });
  }

  Pixels redraw_subjects(const Pixels& pixels, const Floats& masks, const Floats& parts, float keep,
                         const Floats& styles) {
    return results_of(pixels, styles, [&](cpu::ImageSize size, std::span<std::uint8_t> results) {
      engine_.redraw_subjects(span_of(pixels), size, span_of(masks), span_of(parts), keep, span_of(styles),
                              results);
    });
  }

 private:
  template <class Redraw>
  Pixels results_of(const Pixels& pixels, const Floats& styles, Redraw fill) {
    engine::require(pixels.ndim() == 4 && pixels.shape(3) == 3 && styles.ndim() == 2 &&
                        pixels.shape(1) * pixels.shape(2) <= cpu::kMostNetworkPixels,
                    "pixels must be [N, H, W, 3], within the networks' limit, and styles [K, style size]");
    const cpu::ImageSize size{static_cast<int>(pixels.shape(2)), static_cast<int>(pixels.shape(1))};
    Pixels results({styles.shape(0), pixels.shape(0), pixels.shape(1), pixels.shape(2),
                    py::ssize_t{engine_.channels()}});
    const std::span written(results.mutable_data(), results.size());
    {
      const py::gil_scoped_release unlocked;
      const std::lock_guard alone(in_use_);
      fill(size, written);
    }
    return results;
  }

  engine::Engine engine_;
  std::mutex in_use_;
};

// Layers on their own, from floats to floats, to test and to time.
class Network {
 public:
  Network(const py::list& layers, const Arrays& weights, int channels, int code_size)
      : channels_(channels),
        network_(engine::read_layers(Tree{layers}), {tensors_of(weights)}, channels, cpu::padded(channels),
                 code_size) {}

  Floats run(const Floats& x, std::vector<float> code, int threads) {
    check_threads(threads);
    engine::require(x.ndim() == 3 && x.shape(2) == channels_ && x.size() > 0, "x must be [H, W, channels]");
    cpu::FeatureMap input{nullptr, x.shape(0), x.shape(1), cpu::padded(channels_)};
    input.values = input_.reserve(input.floats());
    for (std::int64_t pixel = 0; pixel < input.height * input.width; ++pixel) {
      std::fill(std::copy_n(x.data() + pixel * channels_, channels_, input.at(0, pixel)),
                input.at(0, pixel + 1), 0.f);
    }
    const cpu::FeatureMap y = network_.run(input, code, workspace_, threads);
    constexpr std::int64_t kBytes = sizeof(float);
    return py::array_t<float>({y.height, y.width, std::int64_t{network_.output_channels()}},
                              {y.width * y.pitch * kBytes, y.pitch * kBytes, kBytes}, y.values);
  }

 private:
  int channels_;
  engine::Network network_;
  engine::Workspace workspace_;
  cpu::Buffer input_;
};

}  // namespace

void bind_engine(py::module_& module) {
  using namespace py::literals;
  py::class_<Engine>(module, "Engine")
      .def(py::init<const py::dict&, const Arrays&, int>(), "manifest"_a, "weights"_a, py::kw_only(),
           "threads"_a)
      .def("redraw", &Engine::redraw, "pixels"_a, "styles"_a)
      .def("redraw_subjects", &Engine::redraw_subjects, "images"_a, "masks"_a, "parts"_a, "keep"_a,
           "styles"_a);
  py::class_<engine::WordEncoder>(module, "WordEncoder")
      .def(py::init([](const Arrays& weights) { return engine::WordEncoder(tensors_of(weights)); }),
           "weights"_a)
      .def(
          "run",
          [](engine::WordEncoder& encoder, const Floats& vectors) {
            const std::vector<float> description = encoder.run(span_of(vectors));
            return Floats(description.size(), description.data());
          },
          "vectors"_a);
  py::class_<Network>(module, "Network")
      .def(py::init<const py::list&, const Arrays&, int, int>(), "layers"_a, "weights"_a, py::kw_only(),
           "channels"_a, "code_size"_a)
      .def("run", &Network::run, "x"_a, "code"_a, py::kw_only(), "threads"_a);
}

}  // namespace zstgan::python
