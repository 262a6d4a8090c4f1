#include "python/backends.h"

#include <pybind11/stl.h>

#include <mutex>

#include "python/bindings.h"
#include "python/tree.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

using runtime::Element;
using runtime::TensorView;

// It borrows a dense array.
TensorView tensor_of(const py::array& array) {
  const bool is_bytes = py::isinstance<Pixels>(array);
  if (!is_bytes && !py::isinstance<Floats>(array))
    throw py::value_error("A tensor must be float32 or uint8.");
  return {{array.shape(), array.shape() + array.ndim()},
          is_bytes ? Element::kUint8 : Element::kFloat,
          array.data()};
}

py::array dense(const py::handle& values) {
  return py::module_::import("numpy").attr("ascontiguousarray")(values);
}

struct NativeGraph {
  py::array run(const std::map<std::string, py::object>& arrays) {
    std::vector<py::array> held;
    runtime::Inputs inputs;
    for (const auto& [port, values] : arrays) {
      inputs[port] = tensor_of(held.emplace_back(dense(values)));
      engine::require(held.back().shape(0) == held.front().shape(0),
                      "every input needs a row for each image");
    }
    const py::gil_scoped_release unlocked;
    const std::scoped_lock alone(in_use);
    const TensorView output = graph->run(inputs);
    const py::gil_scoped_acquire locked;
    return numpy_of(output);
  }

  std::unique_ptr<runtime::Graph> graph;
  std::mutex in_use{};
};

}  // namespace

py::array numpy_of(const TensorView& tensor) {
  const auto type =
      tensor.element == Element::kUint8 ? py::dtype::of<std::uint8_t>() : py::dtype::of<float>();
  return py::array(type, tensor.shape, tensor.data);
}

py::dict arrays_of(const runtime::Inputs& inputs) {
  py::dict arrays;
  for (const auto& [port, input] : inputs) arrays[port.c_str()] = numpy_of(input);
  return arrays;
}

runtime::WeightReader weight_reader(py::handle read) {
  return [read](const std::vector<std::string>& networks) {
    const py::gil_scoped_acquire locked;
    runtime::Tensors tensors;
    for (const auto& [name, array] : read(*py::cast(networks)).cast<std::map<std::string, Floats>>()) {
      tensors[name].values.assign(array.data(), array.data() + array.size());
    }
    return tensors;
  };
}

PythonBackend::PythonBackend(const py::object& backend) : backend_(backend) {
  name = backend.attr("name").cast<std::string>();
  device = backend.attr("device").cast<std::string>();
}

TensorView PythonBackend::run(const std::string& graph, const runtime::Inputs& inputs) {
  const py::gil_scoped_acquire locked;
  output_ = dense(backend_.attr("run")(graph, arrays_of(inputs)));
  return tensor_of(output_);
}

void bind_backends(py::module_& module) {
  using namespace py::literals;
  py::register_local_exception<runtime::Failure>(module, "Failure", PyExc_ValueError);
  module.def("backends_to_try", &runtime::backends_to_try, "backend"_a, "device"_a);
  py::class_<NativeGraph>(module, "NativeGraph").def("__call__", &NativeGraph::run, "inputs"_a);
  module.def("native_precision", &runtime::native_precision);
  module.def(
      "load_native",
      [](const std::string& name, const py::dict& manifest, const py::function& read_weights, int threads) {
        check_threads(threads);
        auto graph =
            load_native(name, runtime::read_spec(Tree{manifest}), weight_reader(read_weights), threads);
        return graph ? std::make_unique<NativeGraph>(std::move(graph)) : nullptr;
      },
      "name"_a, "manifest"_a, "read_weights"_a, py::kw_only(), "threads"_a);
  module.def(
      "load_program",
      [](std::string_view onnx, const py::function& read_weights, bool may_round, int threads) {
        check_threads(threads);
        auto graph = runtime::load_program(onnx, weight_reader(read_weights)({}), may_round, threads);
        return graph ? std::make_unique<NativeGraph>(std::move(graph)) : nullptr;
      },
      "onnx"_a, "read_weights"_a, py::kw_only(), "may_round"_a, "threads"_a);
}

}  // namespace zstgan::python
