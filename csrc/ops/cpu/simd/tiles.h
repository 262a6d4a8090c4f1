// The pieces of training's Winograd convolutions. Strides count floats.
#pragma once

#include <cstdint>

namespace zstgan::cpu {

// Between a square of pixels or taps, each found through a pointer to its channels, and a tile's points.
using Spread = void (*)(const float* const* square, std::int64_t channels, float* points,
                        std::int64_t point_stride);
using Gather = void (*)(const float* points, std::int64_t point_stride, std::int64_t channels,
                        float* const* square);

// For F(4x4, KxK), which has (K + 3)^2 points. A filter's gradient takes the last two steps backwards.
struct TileTransforms {
  Spread input;
  Spread filter;
  Gather output;
  Spread output_gradient;
  Gather filter_gradient;
};

// sums = left^T * right, or +=. Both factors have `depth` rows, `stride` apart.
struct OuterProducts {
  std::int64_t rows;     // whole blocks
  std::int64_t columns;  // whole blocks
  std::int64_t depth;
  const float* left;
  const float* right;
  std::int64_t stride;
  const float* next;  // the next call's depth * stride floats, to fetch meanwhile
  float* sums;        // [rows, columns]
  bool adds;
};

struct TileKernels {
  TileTransforms two_taps;
  TileTransforms three_taps;
  void (*sum_outer_products)(const OuterProducts& products);
};

#ifdef ZSTGAN_ISA
namespace ZSTGAN_ISA {
TileKernels tile_kernels();
}
#endif

}  // namespace zstgan::cpu
