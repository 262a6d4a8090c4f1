// What goes into a graph and comes out of it.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <vector>

#include "runtime/failure.h"

namespace zstgan::runtime {

using Shape = std::vector<std::int64_t>;

inline std::size_t element_count(const Shape& shape) {
  std::size_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(count, extent, &count)) {
      throw std::length_error("a tensor has an impossible shape");
    }
  }
  return count;
}

// Dense floats in host memory.
struct Tensor {
  Shape shape;
  std::vector<float> values;
  bool stored_as_bytes = false;
};

using Tensors = std::map<std::string, Tensor>;

enum class Element { kFloat, kUint8, kInt64 };

// Borrowed, dense, in host memory.
struct TensorView {
  static TensorView of(const Tensor& tensor) { return {tensor.shape, Element::kFloat, tensor.values.data()}; }
  static TensorView row(std::span<const float> values) {
    return {{1, std::ssize(values)}, Element::kFloat, values.data()};
  }

  std::size_t bytes() const {
    return element_count(shape) * (element == Element::kFloat ? 4 : element == Element::kUint8 ? 1 : 8);
  }

  // Along the batch.
  TensorView rows(std::int64_t first, std::int64_t count) const {
    TensorView part{shape, element, static_cast<const std::byte*>(data) + bytes() / shape.at(0) * first};
    part.shape[0] = count;
    return part;
  }

  // Throws unless T is the type of its elements.
  template <class T>
  std::span<const T> values() const {
    if (sizeof(T) * element_count(shape) != bytes()) {
      fail(ZSTGAN_BAD_FILE, "A graph has a port of the wrong type. Export again.");
    }
    return {static_cast<const T*>(data), element_count(shape)};
  }

  Shape shape;
  Element element;
  const void* data;
};

// Owns copies of tensors, joined along the batch.
struct Stack {
  void append(const TensorView& rows) {
    const auto count = shape.empty() ? 0 : shape[0];
    const auto* first = static_cast<const std::uint8_t*>(rows.data);
    bytes.insert(bytes.end(), first, first + rows.bytes());
    shape = rows.shape;
    shape[0] += count;
    element = rows.element;
  }

  TensorView view() const { return {shape, element, bytes.data()}; }

  Shape shape;
  Element element{};
  std::vector<std::uint8_t> bytes;
};

using Inputs = std::map<std::string, TensorView>;

// One image's [H, W, 3] bytes as [3, H, W] floats: level / unit - offset.
inline void to_planes(std::span<const std::uint8_t> levels, float unit, float offset, float* planes) {
  std::array<float, 256> values;
  for (int level = 0; level < 256; ++level) values[level] = level / unit - offset;
  const std::size_t area = levels.size() / 3;
  for (std::size_t at = 0; at < area; ++at) {
    for (int c = 0; c < 3; ++c) planes[c * area + at] = values[levels[3 * at + c]];
  }
}

// [N, H, W, 3] bytes as [N, 3, H, W] floats from -1 to 1.
inline Tensor to_signal(const TensorView& pixels) {
  Tensor signal{{pixels.shape[0], 3, pixels.shape[1], pixels.shape[2]}, std::vector<float>(pixels.bytes())};
  for (std::int64_t row = 0; row < pixels.shape[0]; ++row) {
    const std::span levels = pixels.rows(row, 1).values<std::uint8_t>();
    to_planes(levels, 127.5f, 1, &signal.values[row * levels.size()]);
  }
  return signal;
}

// A library's own names for the elements.
template <class Type>
using TypeTable = std::array<Type, 3>;  // in the order of Element

template <class Type>
Type type_in(const TypeTable<Type>& types, Element element) {
  return types[static_cast<int>(element)];
}

template <class Type>
Element element_in(const TypeTable<Type>& types, Type type) {
  const auto found = std::ranges::find(types, type);
  if (found == types.end()) fail(ZSTGAN_BAD_FILE, "A graph has a port of an unknown type. Export again.");
  return static_cast<Element>(found - types.begin());
}

}  // namespace zstgan::runtime
