// Strided float arrays, and the work on them that is not a convolution. Axes are in torch's order.
//
// Arguments that do not fit throw std::invalid_argument.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/weights.h"

namespace zstgan::engine {

using Shape = std::vector<std::int64_t>;

constexpr std::int64_t kMostAxes = 8, kMostFloats = 1 << 28;

// The floats in an array of this shape, which must be within those limits.
std::int64_t size_of(const Shape& shape);

struct Array {
  std::shared_ptr<cpu::Buffer> owner;  // Its memory is reused once no array holds it.
  float* values = nullptr;
  Shape shape{};
  Shape strides{};
  bool is_map = false;  // [1, C, H, W], laid out as a cpu::FeatureMap

  std::int64_t size() const { return size_of(shape); }
  cpu::FeatureMap map() const { return {values, shape[2], shape[3], strides[3]}; }
  // A negative axis counts from the end.
  std::size_t axis(std::int64_t given) const;

  // These share its memory.
  Array sliced(std::size_t axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) const;
  Array permuted(const Shape& axes) const;
  Array expanded(const Shape& larger) const;
};

// Windows along one axis, as the kernel takes them.
struct Sliding {
  Shape firsts;
  std::vector<float> weights;  // the same number for each window
  bool takes_maximum = false;
};

// A map's padding is cleared, unless the caller is to write the whole of it.
enum class Layout { kDense, kMap, kWholeMap };

// Makes arrays from a pool of buffers. One thread uses it at a time.
class Arrays {
 public:
  Array empty(const Shape& shape, Layout layout = Layout::kDense);
  Array of(std::span<const float> values, const Shape& shape);
  Array scalar(float value) { return of({&value, 1}, {}); }

  void copy(const Array& source, const Array& target);
  // Either returns `x` itself if that has the layout already.
  Array dense(const Array& x);
  Array as_map(const Array& x);
  std::vector<float> values_of(const Array& x);
  // It copies only if the axes that join are not neighbours in memory.
  Array reshaped(const Array& x, const Shape& shape);

  // With NumPy's broadcasting.
  Array combine(cpu::Operation operation, const Array& a, const Array& b);
  Array slide(const Array& x, std::size_t axis, const Sliding& windows);
  // Any axes before the last two have a length of 1.
  Array multiply(const Array& a, const Array& b);

  int threads = 1;
  cpu::ConvolutionScratch scratch;

 private:
  void combine(cpu::Operation operation, const Array& a, const Array& b, const Array& y) const;

  std::vector<std::shared_ptr<cpu::Buffer>> pool_;
};

}  // namespace zstgan::engine
