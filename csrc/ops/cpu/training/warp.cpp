// A place is computed where it is used, so there is no grid to write, read and differentiate.
#include "ops/cpu/training/warp.h"

#include <algorithm>

#include "ops/cpu/parallel.h"

namespace zstgan::cpu {
namespace {

using std::int64_t;

constexpr int64_t kColours = 3;
constexpr int kRun = 64;

// Along one axis, for a run of evenly spaced places: the pixel at or before each, and the next one's share.
// Finding them apart from their use lets the compiler vectorise this, and the CPU run ahead in the rest.
struct Neighbours {
  int first[kRun];
  float share[kRun];

  Neighbours(float start, float step, int64_t length) {
    const auto last = static_cast<float>(length - 1);
    for (int i = 0; i < kRun; ++i)
      share[i] = std::min(last, std::max(0.f, start + step * i));  // NaN gives 0.
    for (int i = 0; i < kRun; ++i) {
      first[i] = static_cast<int>(share[i]);
      share[i] -= first[i];
    }
  }
};

// Calls visit(offset of a pixel of the result, offsets of its four sources, their weights).
template <class Visit>
void for_each_pixel(const WarpProblem& problem, int64_t n, Visit visit) {
  const int64_t height = problem.height, width = problem.width, start = n * height * width;
  const float* const map = problem.maps + 6 * n;
  const float half_height = height / 2.f, half_width = width / 2.f, left = 0.5f / half_width - 1;
  const float x_step = map[0], y_step = map[3] * half_height / half_width;
  for (int64_t y = 0; y < height; ++y) {
    const float down = (y + 0.5f) / half_height - 1;
    const float first_x = (map[0] * left + map[1] * down + map[2] + 1) * half_width - 0.5f;
    const float first_y = (map[3] * left + map[4] * down + map[5] + 1) * half_height - 0.5f;
    for (int64_t x = 0; x < width; x += kRun) {
      const Neighbours columns(first_x + x_step * x, x_step, width),
          rows(first_y + y_step * x, y_step, height);
      for (int i = 0; i < std::min<int64_t>(kRun, width - x); ++i) {
        const int64_t at = (start + rows.first[i] * width + columns.first[i]) * kColours;
        const int64_t right = (columns.first[i] + 1 < width) * kColours;
        const int64_t below = (rows.first[i] + 1 < height) * width * kColours;
        const float lower = rows.share[i], further = columns.share[i], both = lower * further;
        const int64_t sources[] = {at, at + right, at + below, at + below + right};
        const float weights[] = {1 - lower - further + both, further - both, lower - both, both};
        visit((start + y * width + x + i) * kColours, sources, weights);
      }
    }
  }
}

}  // namespace

void warp(const WarpProblem& problem, const float* images, float* result, int threads) {
  parallel_for(problem.samples, threads, [&](int64_t n) {
    for_each_pixel(problem, n, [=](int64_t at, const int64_t* sources, const float* weights) {
      float sums[kColours] = {};
      for (int i = 0; i < 4; ++i) {
        for (int c = 0; c < kColours; ++c) sums[c] += weights[i] * images[sources[i] + c];
      }
      for (int c = 0; c < kColours; ++c) result[at + c] = sums[c];
    });
  });
}

void warp_transposed(const WarpProblem& problem, const float* result, float* images, int threads) {
  const int64_t floats = problem.height * problem.width * kColours;
  parallel_for(problem.samples, threads, [&](int64_t n) {
    std::fill_n(images + n * floats, floats, 0.f);
    for_each_pixel(problem, n, [=](int64_t at, const int64_t* sources, const float* weights) {
      const float colour[] = {result[at], result[at + 1], result[at + 2]};
      for (int i = 0; i < 4; ++i) {
        for (int c = 0; c < kColours; ++c) images[sources[i] + c] += weights[i] * colour[c];
      }
    });
  });
}

}  // namespace zstgan::cpu
