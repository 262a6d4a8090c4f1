// Checked access to the tensors that Python passes as DLPack capsules, which need no torch headers.
#pragma once

#include <pybind11/pybind11.h>

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "ops/bfloat16.h"
#include "ops/cpu/buffer.h"

namespace zstgan::python {

using Shape = std::vector<std::int64_t>;

// A dense, non-empty float32 or bfloat16 CPU tensor, borrowed for as long as its capsule lives. Whatever does
// not fit raises TypeError or ValueError with the argument's name.
class Tensor {
 public:
  Tensor(const pybind11::capsule& capsule, std::string name);

  // The shape, which must have this many dimensions.
  const Shape& shape(std::size_t rank) const;

  // The elements, which must have this type and shape.
  template <class T>
  T* data(const Shape& expected) const {
    require(std::is_same_v<T, BFloat16>, expected);
    return static_cast<T*>(data_);
  }

  // Calls body.operator()<T>() with this tensor's element type.
  template <class Body>
  void with_element_type(Body body) const {
    is_bfloat16_ ? body.template operator()<BFloat16>() : body.template operator()<float>();
  }

 private:
  void require(bool bfloat16, const Shape& expected) const;

  std::string name_;
  Shape shape_;
  void* data_;
  bool is_bfloat16_;
};

// data<T>() of a capsule that is needed only once.
template <class T>
T* checked(const pybind11::capsule& capsule, const char* name, const Shape& expected) {
  return Tensor(capsule, name).data<T>(expected);
}

void check_threads(int threads);

// The calling thread's, kept from op to op so that it stays in the caches.
cpu::Buffer& thread_scratch();

}  // namespace zstgan::python
