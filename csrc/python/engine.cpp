#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "engine/network.h"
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
