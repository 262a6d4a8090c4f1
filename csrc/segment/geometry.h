// Rectangles and planes of pixels.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "ops/cpu/image/framing.h"

namespace zstgan::subjects {

using cpu::ImageSize;
using cpu::Square;

// The pixels from (left, top) up to, but without, (right, bottom).
struct Box {
  int left = 0, top = 0, right = 0, bottom = 0;

  static Box of(ImageSize size) { return {0, 0, size.width, size.height}; }
  static Box of(Square square) {
    return {square.x, square.y, square.x + square.side, square.y + square.side};
  }

  int width() const { return right - left; }
  int height() const { return bottom - top; }
  int length() const { return std::max(width(), height()); }
  ImageSize size() const { return {width(), height()}; }
  bool empty() const { return width() <= 0 || height() <= 0; }
  double area() const { return empty() ? 0 : 1.0 * width() * height(); }
  Box grown(int by) const { return {left - by, top - by, right + by, bottom + by}; }
  Box moved(int x, int y) const { return {left + x, top + y, right + x, bottom + y}; }
  bool operator==(const Box&) const = default;

  // What both hold.
  Box operator&(const Box& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }

  // The smallest that holds both.
  Box operator|(const Box& other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
            std::max(bottom, other.bottom)};
  }
};

// Where the pixels of a resized image lie on the photo. Boxes are rounded outwards both ways.
struct Grid {
  double left = 0, top = 0, step_x = 1, step_y = 1;

  static Grid over(Box box, ImageSize size) {
    return {1.0 * box.left, 1.0 * box.top, 1.0 * box.width() / size.width, 1.0 * box.height() / size.height};
  }

  Box to_photo(Box box) const {
    return outwards(left + box.left * step_x, top + box.top * step_y, left + box.right * step_x,
                    top + box.bottom * step_y);
  }

  Box from_photo(Box box) const {
    return outwards((box.left - left) / step_x, (box.top - top) / step_y, (box.right - left) / step_x,
                    (box.bottom - top) / step_y);
  }

 private:
  static Box outwards(double x0, double y0, double x1, double y1) {
    const auto down = [](double x) { return static_cast<int>(std::floor(std::clamp(x, -1e9, 1e9) + 1e-6)); };
    return {down(x0), down(y0), -down(-x1), -down(-y1)};
  }
};

template <class T>
struct Plane {
  Plane() = default;
  explicit Plane(ImageSize shape, T value = T()) : size(shape), values(shape.area(), value) {}

  T& at(int x, int y) { return values[std::int64_t{y} * size.width + x]; }
  const T& at(int x, int y) const { return values[std::int64_t{y} * size.width + x]; }

  // The box may overhang.
  void fill(Box box, T value) {
    box = box & Box::of(size);
    for (int y = box.top; y < box.bottom && !box.empty(); ++y)
      std::fill_n(&at(box.left, y), box.width(), value);
  }

  void clear_outside(Box box) {
    for (const Box& side : {Box{0, 0, size.width, box.top}, Box{0, box.bottom, size.width, size.height},
                            Box{0, 0, box.left, size.height}, Box{box.right, 0, size.width, size.height}}) {
      fill(side, T{});
    }
  }

  ImageSize size{};
  std::vector<T> values;
};

}  // namespace zstgan::subjects
