// What the bindings of the frozen blocks share.
#pragma once

#include <pybind11/stl.h>

#include <optional>
#include <span>
#include <utility>

#include "python/tensor.h"

namespace zstgan::python {

// A layer's weight, in torch's order, and its bias.
using Layer = std::pair<pybind11::capsule, pybind11::capsule>;

inline std::span<const float> floats_of(const pybind11::capsule& capsule, const std::string& name,
                                        const Shape& shape) {
  std::size_t size = 1;
  for (const std::int64_t length : shape) size *= length;
  return {Tensor(capsule, name).data<float>(shape), size};
}

// Defines <name>_forward and <name>_backward. Operands checks a block's input, output and tape.
template <class Block, class Operands>
void bind_frozen_passes(pybind11::module_& module, const std::string& name) {
  using namespace pybind11::literals;
  using Capsule = const pybind11::capsule&;
  module.def((name + "_forward").c_str(),
             [](const Block& block, Capsule x, Capsule y, const std::optional<pybind11::capsule>& tape,
                int threads) {
               check_threads(threads);
               const Operands given(block, {x, "x"}, {y, "y"}, tape);
               const pybind11::gil_scoped_release unlocked;
               block.forward(given.batch, given.input, given.output, given.tape, thread_scratch(), threads);
             },
             pybind11::kw_only(), "block"_a, "x"_a, "y"_a, "tape"_a, "threads"_a);
  module.def((name + "_backward").c_str(),
             [](const Block& block, Capsule grad_y, Capsule tape, Capsule grad_x, int threads) {
               check_threads(threads);
               const Operands given(block, {grad_x, "grad_x"}, {grad_y, "grad_y"}, tape);
               const pybind11::gil_scoped_release unlocked;
               block.backward(given.batch, given.output, given.tape, given.input, thread_scratch(), threads);
             },
             pybind11::kw_only(), "block"_a, "grad_y"_a, "tape"_a, "grad_x"_a, "threads"_a);
}

}  // namespace zstgan::python
