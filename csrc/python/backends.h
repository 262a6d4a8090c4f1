// Graphs across the two languages, on NumPy arrays.
#pragma once

#include "python/arrays.h"
#include "runtime/native.h"

namespace zstgan::python {

// These copy, since Python may hold on to an array, if only in a traceback.
pybind11::array numpy_of(const runtime::TensorView& tensor);
pybind11::dict arrays_of(const runtime::Inputs& inputs);

// `read` takes the names of networks, as ModelFolder.weights does. It is borrowed.
runtime::WeightReader weight_reader(pybind11::handle read);

// A Python object with `name`, `device` and `run(graph, inputs)`. It is run without the GIL.
class PythonBackend final : public runtime::Backend {
 public:
  explicit PythonBackend(const pybind11::object& backend);
  runtime::TensorView run(const std::string& graph, const runtime::Inputs& inputs) override;

 private:
  pybind11::object backend_;
  pybind11::array output_;
};

}  // namespace zstgan::python
