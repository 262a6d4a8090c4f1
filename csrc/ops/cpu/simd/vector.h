// Vectors of floats on the compiler's vector extensions, as wide as the build's ZSTGAN_LANES.
#pragma once

#include <cstdint>

#include "ops/bfloat16.h"

namespace zstgan::cpu::ZSTGAN_ISA {

constexpr int kLanes = ZSTGAN_LANES;

// A struct of its own, because GCC does not see a dependent vector_size in the template that declares it.
template <class Element, int W>
struct VectorOf {
  typedef Element Type __attribute__((vector_size(sizeof(Element) * W)));
};

// Loads and stores of W lanes at any alignment. An empty object, passed to tell a lambda its width.
template <int W>
struct Lanes {
  using Floats = typename VectorOf<float, W>::Type;
  using Words = typename VectorOf<std::uint32_t, W>::Type;
  using Halves = typename VectorOf<std::uint16_t, W>::Type;

  static Floats zeros() { return Floats{}; }

  static Floats load(const float* source) {
    Floats values;
    __builtin_memcpy(&values, source, sizeof values);
    return values;
  }

  static Floats load(const BFloat16* source) {
    Halves halves;
    __builtin_memcpy(&halves, source, sizeof halves);
    return reinterpret_cast<Floats>(__builtin_convertvector(halves, Words) << 16);
  }

  static void store(float* target, Floats values) { __builtin_memcpy(target, &values, sizeof values); }

  // Rounds to nearest, ties to even. NaN is set apart, since rounding could carry it into zero.
  static void store(BFloat16* target, Floats values) {
    const Words bits = reinterpret_cast<Words>(values);
    const Words rounded = (bits + 0x7fffu + ((bits >> 16) & 1u)) >> 16;
    const Words quiet_nan = Words{} + 0x7fc0u;
    const Halves halves = __builtin_convertvector(values == values ? rounded : quiet_nan, Halves);
    __builtin_memcpy(target, &halves, sizeof halves);
  }
};

// For kernels whose channels are padded to whole vectors.
using Vector = Lanes<kLanes>::Floats;
inline Vector load(const float* source) { return Lanes<kLanes>::load(source); }
inline void store(float* target, Vector values) { Lanes<kLanes>::store(target, values); }

// NaN gives `high`.
template <class Vector>
Vector clamped(Vector x, float low, float high) {
  x = x < high ? x : high - Vector{};
  return x > low ? x : low - Vector{};
}

// e^x = 2^n * e^r with |r| <= ln(2) / 2, to a few parts in a million. x must be within +-87.
template <class Vector>
Vector exponential(Vector x) {
  using Words = typename Lanes<sizeof x / sizeof(float)>::Words;
  constexpr float kLog2 = 0.69314718f;
  constexpr float kRounder = 0x1.8p23f;  // Adding it leaves a whole number in the low bits.
  const Vector rounded = x * (1 / kLog2) + kRounder;
  const Vector r = x - (rounded - kRounder) * kLog2;
  const Vector series = 1.f + r * (1.f + r * (1.f / 2 + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120)))));
  return reinterpret_cast<Vector>(reinterpret_cast<Words>(series) + (reinterpret_cast<Words>(rounded) << 23));
}

// Calls body(0) to body(N - 1) with no loop, so that arrays which it indexes can live in registers.
template <int N, class Body>
[[gnu::always_inline]] inline void unrolled(Body body) {
#pragma GCC unroll 32
  for (int index = 0; index < N; ++index) body(index);
}

// Calls body(lanes, index) over [begin, end) with full vectors and then ever narrower ones, so that 24
// channels are 16 + 8 and nothing past the end is touched.
template <int W = kLanes, class Body>
[[gnu::always_inline]] inline void for_each_vector(std::int64_t begin, std::int64_t end, Body body) {
  for (; begin + W <= end; begin += W) body(Lanes<W>{}, begin);
  if constexpr (W > 1) for_each_vector<(W > 4 ? W / 2 : 1)>(begin, end, body);
}

}  // namespace zstgan::cpu::ZSTGAN_ISA
