// One function, and one file, for each family of ops.
#pragma once

#include <pybind11/pybind11.h>

namespace zstgan::python {

void bind_backends(pybind11::module_& module);
void bind_engine(pybind11::module_& module);
void bind_framing(pybind11::module_& module);
void bind_instance_norm(pybind11::module_& module);
void bind_penalty(pybind11::module_& module);
void bind_styles(pybind11::module_& module);
void bind_subjects(pybind11::module_& module);
void bind_transformer(pybind11::module_& module);
void bind_translator(pybind11::module_& module);
void bind_winograd(pybind11::module_& module);

}  // namespace zstgan::python
