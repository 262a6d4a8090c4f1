// What the threads of a block do alike: wide accesses, and sums in a fixed order.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace zstgan::cuda {

using std::int64_t;

constexpr int kThreads = 256;
constexpr int kLoadsInFlight = 4;
// Allows 128 registers a thread. Left to choose, ptxas spills a few to fit one more block.
constexpr int kResidentBlocks = 2;

// Neighbouring elements that move in one access. Arithmetic on them is always fp32.
template <class T, int Width>
struct alignas(sizeof(T) * Width) Pack {
  static constexpr int kWidth = Width;
  T elements[Width];

  __device__ float operator[](int lane) const { return static_cast<float>(elements[lane]); }

  // The pack of value(lane).
  template <class Value>
  __device__ static Pack of(Value value) {
    Pack pack;
#pragma unroll
    for (int lane = 0; lane < Width; ++lane) pack.elements[lane] = static_cast<T>(value(lane));
    return pack;
  }
};

template <class P>
struct Two {
  P first, second;
};

// `count` indices from `begin`, `stride` apart.
struct Walk {
  int64_t begin, stride;
  int count;

  // Calls use(index, load(index)) for each. Several loads start before the first is needed, which hides the
  // latency of memory.
  template <class Load, class Use>
  __device__ void visit(Load load, Use use) const {
    int64_t index = begin;
    int left = count;
#pragma unroll 1
    for (; left >= kLoadsInFlight; left -= kLoadsInFlight) {
      decltype(load(index)) loaded[kLoadsInFlight];
#pragma unroll
      for (int i = 0; i < kLoadsInFlight; ++i) loaded[i] = load(index + i * stride);
#pragma unroll
      for (int i = 0; i < kLoadsInFlight; ++i, index += stride) use(index, loaded[i]);
    }
#pragma unroll 1
    for (; left > 0; --left, index += stride) use(index, load(index));
  }
};

// How many of first, first + step, ... lie below `end`.
__device__ inline int count_below(int64_t end, int64_t first, int step) {
  return first < end ? static_cast<int>(end - first + step - 1) / step : 0;
}

// The block as rows of `columns` threads, a power of two. Each thread of the first row gets its column's
// values merged. Every thread must call this, once in a kernel.
template <class Value>
__device__ Value merge_rows(Value value, int columns) {
  __shared__ Value values[kThreads];
  const int thread = threadIdx.x;
#pragma unroll 1
  for (int half = kThreads / 2; half >= columns; half /= 2) {
    if (thread >= half && thread < 2 * half) values[thread] = value;
    __syncthreads();
    if (thread < half) value.merge(values[thread + half]);
  }
  return value;
}

}  // namespace zstgan::cuda
