// Layout: weights lie in blocks of 16 columns, each contiguous down its depth. `a` is read where it lies.
//
// A few rows by a few vectors of the result stay in registers for the whole depth. At the engine's sizes a
// weight is used only a few times, so the next panel is fetched, evenly, while this one is multiplied.
//
// With ZSTGAN_PAIRS, each float of both factors is two int16 that are neighbours along the depth. Rows and
// columns are scaled to a length of 2^15, so by Cauchy-Schwarz no sum overflows, and no calibration is
// needed. That multiplies as fast as bfloat16 with a tenth of its error, which Winograd's transform can
// afford.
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

#ifdef ZSTGAN_PAIRS
constexpr int kScales = 1;  // floats at the end of the depth
using Sum = VectorOf<std::int32_t, kLanes>::Type;

// GCC 12 copies every sum twice a step around the intrinsic.
[[gnu::always_inline]] inline Sum add_product(Sum sum, float a, Vector weights) {
  asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(_mm512_set1_ps(a)), "v"(weights));
  return sum;
}
#else
constexpr int kScales = 0;
using Sum = Vector;

[[gnu::always_inline]] inline Sum add_product(Sum sum, float a, Vector weights) { return sum + a * weights; }
#endif

struct Prefetch {
  const char* next;
  int64_t step;  // bytes for each step of the depth
};

template <int R, int V>
void multiply_rows(const Product& product, const float* a, const float* weights, float* c, Prefetch& fetch) {
  const int64_t a_stride = product.a_stride, depth = product.depth - kScales, step = fetch.step;
  const int64_t vector_stride =
      kLanes == kChannelBlock ? product.segments * product.depth * kChannelBlock : kLanes;
  const char* next = fetch.next;
  Sum sums[R][V];
  unrolled<R * V>([&](int i) { sums[i / V][i % V] = Sum{}; });
  for (int64_t segment = 0; segment < (kScales ? 1 : product.segments); ++segment) {
    if (segment > 0) a += product.segment_stride;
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
  unrolled<R * V>([&](int i) {
    Vector sum = __builtin_convertvector(sums[i / V][i % V], Vector);
    if (kScales) sum = sum * a[i / V * a_stride + depth] * load(weights + i % V * vector_stride);
    store(c + i / V * c_stride + i % V * kLanes, sum);
  });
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
namespace {

// Calls body(offset, lanes) for each vector of a row.
template <class Body>
[[gnu::always_inline]] inline void along(const Rows& rows, Body body) {
  for (int64_t segment = 0; segment < rows.segments; ++segment) {
    int64_t at = segment * rows.segment_stride, left = rows.depth;
    for (; left >= kLanes; left -= kLanes, at += kLanes) body(at, kLanes);
    if (left > 0) body(at, left);
  }
}

// The sums of neighbouring lanes: those of `a`, then those of `b`.
Vector fold(Vector a, Vector b) {
  return __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30) +
         __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
}

// Eight rows at a time, which share the shuffles, the square root and the division.
[[gnu::flatten]] void round_rows(const Rows& given, float* pairs) {
  constexpr int kGroup = 8;
  const Rows rows = given;
  const auto mask = [](int64_t lanes) { return static_cast<__mmask16>((1 << lanes) - 1); };
  for (int64_t first = 0; first < rows.count; first += kGroup) {
    const float* row[kGroup];
    Vector sums[kGroup];
    unrolled<kGroup>([&](int n) {
      row[n] = rows.values + (first + n < rows.count ? first + n : first) * rows.stride;
      sums[n] = Vector{} + __FLT_MIN__;
    });
    along(rows, [&](int64_t at, int64_t lanes) {
      unrolled<kGroup>([&](int n) {
        const Vector x = _mm512_maskz_loadu_ps(mask(lanes), row[n] + at);
        sums[n] += x * x;
      });
    });
    const Vector halves = fold(fold(fold(sums[0], sums[1]), fold(sums[2], sums[3])),
                               fold(fold(sums[4], sums[5]), fold(sums[6], sums[7])));
    const Vector scales = _mm512_maskz_sqrt_ps(0xffff, fold(halves, halves)) * (1.f / 32767),
                 gains = 1.f / scales;
    for (int n = 0; n < kGroup && first + n < rows.count; ++n) {
      along(rows, [&, gain = gains[n]](int64_t at, int64_t lanes) {
        const Vector x = _mm512_maskz_loadu_ps(mask(lanes), row[n] + at) * gain;
        const __m256i rounded = _mm512_maskz_cvtepi32_epi16(0xffff, _mm512_maskz_cvtps_epi32(0xffff, x));
        _mm256_mask_storeu_epi16(pairs, mask(lanes), rounded);
        pairs += lanes / 2;
      });
      *pairs++ = scales[n];
    }
  }
}

}  // namespace

PairKernels pair_kernels() { return {round_rows, multiply}; }
#endif

}  // namespace zstgan::cpu::ZSTGAN_ISA
