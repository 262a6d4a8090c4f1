// Layout: vectors run along the channels, so both transforms are plain sums of vectors, with no shuffle.
//
// The matrices are those of Lavin and Gray's F(4x4, 3x3), which needs 36 products where a direct
// convolution needs 144. Statistics are taken from each tile while it is still in registers.
//
// tiles.cpp multiplies by the same matrices term by term, since training needs their transposes too. Here
// they are factored, which rounds differently and is faster on a CPU with no fused multiply-add.
#include "ops/cpu/simd/inference.h"
#include "ops/cpu/simd/vector.h"

namespace zstgan::cpu::ZSTGAN_ISA {
namespace {

using std::int64_t;

// B^T, from get(0..5) to put(0..5).
template <class Get, class Put>
[[gnu::always_inline]] inline void to_points(Get get, Put put) {
  const Vector d0 = get(0), d1 = get(1), d2 = get(2), d3 = get(3), d4 = get(4), d5 = get(5);
  const Vector even1 = d4 - 4.f * d2, odd1 = d3 - 4.f * d1, even2 = d4 - d2, odd2 = d3 - d1;
  put(0, 4.f * (d0 - d2) + even2);
  put(1, even1 + odd1);
  put(2, even1 - odd1);
  put(3, even2 + 2.f * odd2);
  put(4, even2 - 2.f * odd2);
  put(5, d5 - d3 - 4.f * odd2);
}

// A^T, from get(0..5) to put(0..3).
template <class Get, class Put>
[[gnu::always_inline]] inline void from_points(Get get, Put put) {
  const Vector m1 = get(1), m2 = get(2), m3 = get(3), m4 = get(4);
  const Vector even1 = m1 + m2, odd1 = m1 - m2, even2 = m3 + m4, odd2 = m3 - m4;
  put(0, get(0) + even1 + even2);
  put(1, odd1 + 2.f * odd2);
  put(2, even1 + 4.f * even2);
  put(3, odd1 + 8.f * odd2 + get(5));
}

struct Sums {
  Vector pivot, sum, sum_of_squares;

  void add(Vector value) {
    const Vector offset = value - pivot;
    sum += offset;
    sum_of_squares += offset * offset;
  }

  // Short runs that are added up afterwards lose less to rounding than one long run.
  void add_to(const Moments& moments, int64_t c, bool first) const {
    store(moments.pivot + c, pivot);
    store(moments.sum + c, first ? sum : sum + load(moments.sum + c));
    store(moments.sum_of_squares + c,
          first ? sum_of_squares : sum_of_squares + load(moments.sum_of_squares + c));
  }
};

[[gnu::flatten]] void finish_tile(const float* points, int64_t point_stride, const Region tile,
                                  const Moments* moments, bool first) {
  for (int64_t c = 0; c < tile.channels; c += kLanes) {
    Vector half[kTileSide][kPointsSide], values[kTileSide][kTileSide];
    unrolled<kPointsSide>([&](int x) {
      from_points([&](int y) { return load(points + (y * kPointsSide + x) * point_stride + c); },
                  [&](int y, Vector value) { half[y][x] = value; });
    });
    unrolled<kTileSide>([&](int y) {
      from_points([&](int x) { return half[y][x]; }, [&](int x, Vector value) { values[y][x] = value; });
    });
    // The pivot is taken off the border, where padding makes outliers.
    Sums sums{moments && !first ? load(moments->pivot + c) : values[1][1], {}, {}};
    unrolled<kTileSide * kTileSide>([&](int i) {
      const int y = i / kTileSide, x = i % kTileSide;
      if (y >= tile.height || x >= tile.width) return;
      store(tile.values + y * tile.row_stride + x * tile.pixel_stride + c, values[y][x]);
      if (moments) sums.add(values[y][x]);
    });
    if (moments) sums.add_to(*moments, c, first);
  }
}

[[gnu::flatten]] void start_tile(const Region tile, float* points, int64_t point_stride) {
  for (int64_t c = 0; c < tile.channels; c += kLanes) {
    Vector half[kPointsSide][kPointsSide];
    unrolled<kPointsSide>([&](int x) {
      to_points([&](int y) { return load(tile.values + y * tile.row_stride + x * tile.pixel_stride + c); },
                [&](int y, Vector value) { half[y][x] = value; });
    });
    float* point = points + c;
    unrolled<kPointsSide>([&](int y) {
      to_points([&](int x) { return half[y][x]; },
                [&](int, Vector value) {
                  store(point, value);
                  point += point_stride;
                });
    });
  }
}

// What is left of `region` below and to the right of a pixel.
Region from(Region region, int64_t y, int64_t x) {
  region.values += y * region.row_stride + x * region.pixel_stride;
  region.height -= y;
  region.width -= x;
  return region;
}

}  // namespace

void transform_input(const Region& patch, float* points, int64_t point_stride) {
  for (int64_t y = 0; y + kPointsSide <= patch.height; y += kTileSide) {
    for (int64_t x = 0; x + kPointsSide <= patch.width; x += kTileSide, points += patch.channels) {
      start_tile(from(patch, y, x), points, point_stride);
    }
  }
}

void transform_output(const float* points, int64_t point_stride, const Region& output,
                      const Moments* moments) {
  for (int64_t y = 0; y < output.height; y += kTileSide) {
    for (int64_t x = 0; x < output.width; x += kTileSide, points += output.channels) {
      finish_tile(points, point_stride, from(output, y, x), moments, y == 0 && x == 0);
    }
  }
}

void sum_moments(const Region& region, const Moments& moments) {
  const float* middle = from(region, region.height / 2, region.width / 2).values;
  for (int64_t y = 0; y < region.height; ++y) {
    for (int64_t c = 0; c < region.channels; c += kLanes) {
      Sums sums{load(middle + c), {}, {}};
      for (int64_t x = 0; x < region.width; ++x) sums.add(load(from(region, y, x).values + c));
      sums.add_to(moments, c, y == 0);
    }
  }
}

}  // namespace zstgan::cpu::ZSTGAN_ISA
