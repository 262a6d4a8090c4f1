#pragma once

#include <cstdint>
#include <memory>
#include <new>

namespace zstgan::cpu {

// Floats that start on a cache line. It only ever grows, so work of a size seen before allocates nothing.
class Buffer {
 public:
  // Growing loses the content.
  float* reserve(std::int64_t floats) {
    if (floats > capacity_) {
      capacity_ = 0;
      values_.reset();
      values_.reset(static_cast<float*>(::operator new(floats * sizeof(float), kCacheLine)));
      capacity_ = floats;
    }
    return data();
  }

  float* data() const { return values_.get(); }
  std::int64_t capacity() const { return capacity_; }

 private:
  static constexpr std::align_val_t kCacheLine{64};

  struct Release {
    void operator()(float* values) const { ::operator delete(values, kCacheLine); }
  };

  std::unique_ptr<float, Release> values_;
  std::int64_t capacity_ = 0;
};

}  // namespace zstgan::cpu
