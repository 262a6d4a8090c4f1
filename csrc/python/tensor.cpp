#include "python/tensor.h"

#include <string_view>
#include <utility>

namespace py = pybind11;

namespace zstgan::python {
namespace {

// What the DLPack standard puts at the start of a capsule named "dltensor".
struct DlpackTensor {
  char* data;
  std::int32_t device_type, device_index;
  std::int32_t rank;
  std::uint8_t type_code, type_bits;
  std::uint16_t type_lanes;
  const std::int64_t* shape;
  const std::int64_t* strides;  // in elements; null means dense
  std::uint64_t byte_offset;
};

constexpr std::int32_t kCpuDevice = 1;
constexpr std::uint8_t kFloatCode = 2, kBFloatCode = 4;

bool has_type(const DlpackTensor& tensor, std::uint8_t code, std::uint8_t bits) {
  return tensor.type_code == code && tensor.type_bits == bits && tensor.type_lanes == 1;
}

bool is_dense(const DlpackTensor& tensor) {
  std::int64_t step = 1;
  for (int axis = tensor.rank - 1; tensor.strides && axis >= 0; --axis) {
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != step) return false;
    step *= tensor.shape[axis];
  }
  return true;
}

std::string describe(const Shape& shape) {
  std::string sizes;
  for (const std::int64_t size : shape) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
  return "[" + sizes + "]";
}

}  // namespace

Tensor::Tensor(const py::capsule& capsule, std::string name) : name_(std::move(name)) {
  if (!capsule.name() || std::string_view(capsule.name()) != "dltensor") {
    throw py::type_error(name_ + " must be an unused DLPack capsule");
  }
  const DlpackTensor& tensor = *capsule.get_pointer<DlpackTensor>();
  if (tensor.device_type != kCpuDevice) throw py::value_error(name_ + " must be on the CPU");
  is_bfloat16_ = has_type(tensor, kBFloatCode, 16);
  if (!is_bfloat16_ && !has_type(tensor, kFloatCode, 32)) {
    throw py::type_error(name_ + " must be float32 or bfloat16");
  }
  shape_.assign(tensor.shape, tensor.shape + tensor.rank);
  for (const std::int64_t size : shape_) {
    if (size == 0) throw py::value_error(name_ + " must not be empty");
  }
  if (!is_dense(tensor)) throw py::value_error(name_ + " must be contiguous");
  data_ = tensor.data + tensor.byte_offset;
}

const Shape& Tensor::shape(std::size_t rank) const {
  if (shape_.size() != rank) {
    throw py::value_error(name_ + " must have " + std::to_string(rank) + " dimensions, but it has shape " +
                          describe(shape_));
  }
  return shape_;
}

void Tensor::require(bool bfloat16, const Shape& expected) const {
  if (bfloat16 != is_bfloat16_)
    throw py::type_error(name_ + " must be " + (bfloat16 ? "bfloat16" : "float32"));
  if (shape_ != expected) {
    throw py::value_error(name_ + " must have shape " + describe(expected) + ", but it has shape " +
                          describe(shape_));
  }
}

void check_threads(int threads) {
  if (threads < 1) throw py::value_error("threads must be at least 1");
}

cpu::Buffer& thread_scratch() {
  thread_local cpu::Buffer scratch;
  return scratch;
}

}  // namespace zstgan::python
