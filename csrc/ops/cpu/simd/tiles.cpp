// Layout: vectors run along the channels, so every transform is a constant matrix applied to both axes of a
// square of vectors. The loops unroll, and the matrices' zeros and ones cost nothing.
//
// Pixels are found through pointers, so padding, overhang and strides need no copy and no branch here.
#include "ops/cpu/simd/tiles.h"

#include "ops/cpu/simd/vector.h"

namespace zstgan::cpu::ZSTGAN_ISA {
namespace {

using std::int64_t;

template <int R, int C>
struct Matrix {
  static constexpr int kRows = R, kColumns = C;
  float at[R][C];

  constexpr Matrix<C, R> transposed() const {
    Matrix<C, R> result{};
    for (int i = 0; i < R * C; ++i) result.at[i % C][i / C] = at[i / C][i % C];
    return result;
  }
};

// B^T, G and A^T, for the points 0, 1, -1, 2 and infinity.
struct TwoTaps {
  static constexpr Matrix<5, 5> kInput{
      {{2, -1, -2, 1, 0}, {0, -2, -1, 1, 0}, {0, 2, -3, 1, 0}, {0, -1, 0, 1, 0}, {0, 2, -1, -2, 1}}};
  static constexpr Matrix<5, 2> kFilter{
      {{1.f / 2, 0}, {-1.f / 2, -1.f / 2}, {-1.f / 6, 1.f / 6}, {1.f / 6, 1.f / 3}, {0, 1}}};
  static constexpr Matrix<4, 5> kOutput{
      {{1, 1, 1, 1, 0}, {0, 1, -1, 2, 0}, {0, 1, 1, 4, 0}, {0, 1, -1, 8, 1}}};
};

// Lavin and Gray's, for the points 0, 1, -1, 2, -2 and infinity.
struct ThreeTaps {
  static constexpr Matrix<6, 6> kInput{{{4, 0, -5, 0, 1, 0},
                                        {0, -4, -4, 1, 1, 0},
                                        {0, 4, -4, -1, 1, 0},
                                        {0, -2, -1, 2, 1, 0},
                                        {0, 2, -1, -2, 1, 0},
                                        {0, 4, 0, -5, 0, 1}}};
  static constexpr Matrix<6, 3> kFilter{{{1.f / 4, 0, 0},
                                         {-1.f / 6, -1.f / 6, -1.f / 6},
                                         {-1.f / 6, 1.f / 6, -1.f / 6},
                                         {1.f / 24, 1.f / 12, 1.f / 6},
                                         {1.f / 24, -1.f / 12, 1.f / 6},
                                         {0, 0, 1}}};
  static constexpr Matrix<4, 6> kOutput{
      {{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}}};
};

// A row of M times `values`. It runs from the last column, where most rows have a one.
template <auto M, int Row, int Column, class Floats>
[[gnu::always_inline]] inline Floats add_terms(const Floats* values, Floats sum) {
  if constexpr (Column < 0) {
    return sum;
  } else if constexpr (M.at[Row][Column] == 0) {
    return add_terms<M, Row, Column - 1>(values, sum);
  } else {
    return add_terms<M, Row, Column - 1>(values, sum + M.at[Row][Column] * values[Column]);
  }
}

// Calls put(row, value) for each row of M times `values`.
template <auto M, int Row = 0, class Floats, class Put>
[[gnu::always_inline]] inline void apply(const Floats* values, Put put) {
  put(Row, add_terms<M, Row, M.kColumns - 1>(values, -Floats{}));  // Adding -0 compiles to nothing.
  if constexpr (Row + 1 < M.kRows) apply<M, Row + 1>(values, put);
}

// M * square * M^T, from get(index) to put(index, value), both row by row.
template <auto M, class Get, class Put>
[[gnu::always_inline]] inline void transform(Get get, Put put) {
  using Floats = decltype(get(0));
  constexpr int kFrom = M.kColumns, kTo = M.kRows;
  Floats half[kTo][kFrom];
  unrolled<kFrom>([&](int x) {
    Floats column[kFrom];
    unrolled<kFrom>([&](int y) { column[y] = get(y * kFrom + x); });
    apply<M>(column, [&](int y, Floats value) { half[y][x] = value; });
  });
  unrolled<kTo>([&](int y) { apply<M>(half[y], [&](int x, Floats value) { put(y * kTo + x, value); }); });
}

template <auto M>
[[gnu::flatten]] void spread(const float* const* square, int64_t channels, float* points,
                             int64_t point_stride) {
  for_each_vector(0, channels, [&](auto lanes, int64_t c) {
    float* point = points + c;
    transform<M>([&](int i) { return lanes.load(square[i] + c); },
                 [&](int, auto value) {
                   lanes.store(point, value);
                   point += point_stride;
                 });
  });
}

template <auto M>
[[gnu::flatten]] void gather(const float* points, int64_t point_stride, int64_t channels,
                             float* const* square) {
  for_each_vector(0, channels, [&](auto lanes, int64_t c) {
    transform<M>([&](int i) { return lanes.load(points + i * point_stride + c); },
                 [&](int i, auto value) { lanes.store(square[i] + c, value); });
  });
}

template <class Taps>
TileTransforms transforms() {
  return {spread<Taps::kInput>, spread<Taps::kFilter>, gather<Taps::kOutput>,
          spread<Taps::kOutput.transposed()>, gather<Taps::kFilter.transposed()>};
}

// The sums that stay in registers: AVX-512 and NEON have 32, AVX2 and SSE 16.
#if defined(__aarch64__)
constexpr int kRows = 8;
#else
constexpr int kRows = kLanes == 16 ? 8 : 4;
#endif

template <int V>
void sum_panel(const OuterProducts& products, int64_t row, int64_t column, const char*& next, int64_t step) {
  const int64_t stride = products.stride, columns = products.columns;
  const float *left = products.left + row, *right = products.right + column;
  float* const target = products.sums + row * columns + column;
  const auto place = [&](int i) { return target + i / V * columns + i % V * kLanes; };
  const char* fetched = next;
  Vector sums[kRows * V];
  unrolled<kRows * V>([&](int i) {
    __builtin_prefetch(place(i), 1);
    sums[i] = Vector{};
  });
  for (int64_t k = products.depth; k > 0; --k, left += stride, right += stride, fetched += step) {
    __builtin_prefetch(fetched, 0, 2);
    Vector factors[V];
    unrolled<V>([&](int v) { factors[v] = load(right + v * kLanes); });
    unrolled<kRows * V>([&](int i) { sums[i] += left[i / V] * factors[i % V]; });
  }
  next = fetched;
  if (products.adds) unrolled<kRows * V>([&](int i) { sums[i] += load(place(i)); });
  unrolled<kRows * V>([&](int i) { store(place(i), sums[i]); });
}

void sum_outer_products(const OuterProducts& products) {
  const int64_t panels = products.rows / kRows * ((products.columns + kLanes) / (2 * kLanes));
  const int64_t step = (products.stride * int64_t{sizeof(float)} + panels - 1) / panels;
  const char* next = reinterpret_cast<const char*>(products.next);
  for (int64_t row = 0; row < products.rows; row += kRows) {
    int64_t column = 0;
    for (; column + 2 * kLanes <= products.columns; column += 2 * kLanes) {
      sum_panel<2>(products, row, column, next, step);
    }
    if (column < products.columns) sum_panel<1>(products, row, column, next, step);
  }
}

}  // namespace

TileKernels tile_kernels() { return {transforms<TwoTaps>(), transforms<ThreeTaps>(), sum_outer_products}; }

}  // namespace zstgan::cpu::ZSTGAN_ISA
