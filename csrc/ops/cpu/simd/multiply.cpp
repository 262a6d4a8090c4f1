// Layout: weights lie in blocks of 16 columns, each contiguous down its depth. `a` is read where it lies.
//
// A few rows by a few vectors of the result stay in registers for the whole depth. At the engine's sizes a
// weight is used only a few times, so the next panel is fetched, evenly, while this one is multiplied.
//
// With ZSTGAN_PAIRS, each float of both factors is two bfloat16 that are neighbours along the depth.
#include "ops/cpu/simd/inference.h"
#include "ops/cpu/simd/vector.h"

#ifdef ZSTGAN_PAIRS
#include <immintrin.h>

#include "ops/cpu/simd/table.h"
#endif

namespace zstgan::cpu::ZSTGAN_ISA {
namespace {

using std::int64_t;

// What fits in the registers: AVX-512 and NEON have 32, AVX2 and SSE 16.
#if defined(__aarch64__)
constexpr int kRows = 6, kVectors = 4;
#else
constexpr int kRows = kLanes == 16 ? 8 : kLanes == 8 ? 6 : 4, kVectors = 2;
#endif

[[gnu::always_inline]] inline Vector add_product(Vector sum, float a, Vector weights) {
#ifdef ZSTGAN_PAIRS
  return _mm512_dpbf16_ps(sum, reinterpret_cast<__m512bh>(_mm512_set1_ps(a)),
                          reinterpret_cast<__m512bh>(weights));
#else
  return sum + a * weights;
#endif
}

struct Prefetch {
  const char* next;
  int64_t step;  // bytes for each step of the depth
};

template <int R, int V>
void multiply_rows(const Product& product, const float* a, const float* weights, float* c, Prefetch& fetch) {
  const int64_t a_stride = product.a_stride, depth = product.depth, step = fetch.step;
  const int64_t vector_stride = kLanes == kChannelBlock ? product.segments * depth * kChannelBlock : kLanes;
  const char* next = fetch.next;
  Vector sums[R][V];
  unrolled<R * V>([&](int i) { sums[i / V][i % V] = Vector{}; });
  for (int64_t segment = 0; segment < product.segments; ++segment, a += product.segment_stride) {
    for (int64_t k = 0; k < depth; ++k, weights += kChannelBlock, next += step) {
      __builtin_prefetch(next, 0, 2);
      Vector columns[V];
      unrolled<V>([&](int v) { columns[v] = load(weights + v * vector_stride); });
      unrolled<R * V>([&](int i) {
        sums[i / V][i % V] = add_product(sums[i / V][i % V], a[i / V * a_stride + k], columns[i % V]);
      });
    }
  }
  fetch.next = next;
  const int64_t c_stride = product.c_stride;
  unrolled<R * V>([&](int i) { store(c + i / V * c_stride + i % V * kLanes, sums[i / V][i % V]); });
}

// Rows from `row` on, R at a time and then fewer.
template <int R, int V>
void multiply_panel(const Product& product, int64_t row, const float* weights, float* c, Prefetch& fetch) {
  for (; row + R <= product.rows; row += R) {
    multiply_rows<R, V>(product, product.a + row * product.a_stride, weights, c + row * product.c_stride,
                        fetch);
  }
  if constexpr (R > 1) {
    if (row < product.rows) multiply_panel<R - 1, V>(product, row, weights, c, fetch);
  }
}

}  // namespace

void multiply(const Product& product) {
  constexpr int64_t kPanel = kVectors * kLanes;
  const int64_t depth = product.segments * product.depth, passes = (product.rows + kRows - 1) / kRows;
  const auto weights_of = [&](int64_t column) {
    const int64_t lane = column % kChannelBlock;
    return product.weights + (column - lane) * depth + lane;
  };
  for (int64_t column = 0; column < product.columns; column += kPanel) {
    const bool last = column + kPanel >= product.columns;
    Prefetch fetch{reinterpret_cast<const char*>(last ? product.next_weights : weights_of(column + kPanel)),
                   (kPanel * int64_t{sizeof(float)} + passes - 1) / passes};
    if (kPanel <= kChannelBlock || column + kPanel <= product.columns) {
      multiply_panel<kRows, kVectors>(product, 0, weights_of(column), product.c + column, fetch);
    } else {
      multiply_panel<kRows, 1>(product, 0, weights_of(column), product.c + column, fetch);
    }
  }
}

#ifdef ZSTGAN_PAIRS
PairKernels pair_kernels() {
  const auto round = [](int64_t count, const float* values, float* pairs) {
    for (int64_t at = 0; at < count; at += kLanes) {
      const __m256bh rounded = _mm512_cvtneps_pbh(load(values + at));
      __builtin_memcpy(pairs + at / 2, &rounded, sizeof rounded);
    }
  };
  return {round, multiply};
}
#endif

}  // namespace zstgan::cpu::ZSTGAN_ISA
