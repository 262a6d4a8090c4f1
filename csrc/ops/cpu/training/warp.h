// Images seen through affine maps, with bilinear sampling and the border repeated.
//
// Images are dense [N, H, W, 3]. Maps are [N, 2, 3], from a place in the result to one in the image,
// where -1 and 1 are the outer edges. No side may pass 2^24, up to which a float counts pixels.
// Results do not depend on the thread count.
#pragma once

#include <cstdint>

namespace zstgan::cpu {

struct WarpProblem {
  std::int64_t samples;
  std::int64_t height;
  std::int64_t width;
  const float* maps;
};

void warp(const WarpProblem& problem, const float* images, float* result, int threads);

// The transpose of `warp`, which is also its gradient.
void warp_transposed(const WarpProblem& problem, const float* result, float* images, int threads);

}  // namespace zstgan::cpu
