#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "ops/cpu/instruction_set.h"
#include "python/bindings.h"

PYBIND11_MODULE(_core, module) {
  module.doc() =
      "zstgan's native kernels. Tensors are DLPack capsules, and the caller allocates the outputs.";
  module.def("instruction_sets", &zstgan::cpu::instruction_sets);
  module.def("instruction_set", &zstgan::cpu::instruction_set);
  module.def("select_instruction_set", &zstgan::cpu::select_instruction_set, pybind11::arg("name"));
  zstgan::python::bind_backends(module);
  zstgan::python::bind_engine(module);
  zstgan::python::bind_framing(module);
  zstgan::python::bind_instance_norm(module);
  zstgan::python::bind_penalty(module);
  zstgan::python::bind_styles(module);
  zstgan::python::bind_subjects(module);
  zstgan::python::bind_transformer(module);
  zstgan::python::bind_translator(module);
  zstgan::python::bind_winograd(module);
}
