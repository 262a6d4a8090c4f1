#pragma once

#include <cstdint>

namespace zstgan::cpu {

// Every pointer is to `count` contiguous elements of one sample.
template <class T>
struct PenaltyKernels {
  void (*mix)(std::int64_t count, const T* real, const T* fake, float real_share, T* mixed);
  double (*sum_of_squares)(std::int64_t count, const T* x);
  void (*multiply)(std::int64_t count, const T* x, float factor, T* product);
};

#ifdef ZSTGAN_ISA
namespace ZSTGAN_ISA {
template <class T>
PenaltyKernels<T> penalty_kernels();
}
#endif

}  // namespace zstgan::cpu
