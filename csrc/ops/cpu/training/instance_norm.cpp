// Layout: each sample of [N, P, C] is cut into tiles of kTilePixels, and scratch is [N, tiles, 3, C].
//
// Tiles are reduced alone and merged in order in double. Their size is fixed, so threads can share them out
// in any way without changing a bit of the result.
#include "ops/cpu/training/instance_norm.h"

#include <algorithm>
#include <cmath>

#include "ops/cpu/parallel.h"
#include "ops/cpu/simd/table.h"

namespace zstgan::cpu {
namespace {

using std::int64_t;

constexpr int64_t kTilePixels = 64;
constexpr int64_t kPartialSums = 3;

// Where tile t of sample n, and what belongs to it, is found.
struct Tiling {
  const NormProblem& problem;
  const float* statistics;
  float* scratch;

  int64_t tiles() const { return (problem.pixels + kTilePixels - 1) / kTilePixels; }
  int64_t pixels(int64_t t) const { return std::min(kTilePixels, problem.pixels - t * kTilePixels); }
  int64_t offset(int64_t n, int64_t t) const {
    return (n * problem.pixels + t * kTilePixels) * problem.channels;
  }
  float* partial(int64_t n, int64_t t, int64_t which) const {
    return scratch + ((n * tiles() + t) * kPartialSums + which) * problem.channels;
  }
  NormTile tile(int64_t n, int64_t t) const {
    const int64_t channels = problem.channels;
    const float* own = statistics + n * kNormStatistics * channels;
    return {.pixels = pixels(t),
            .channels = channels,
            .mean = own,
            .mean_remainder = own + channels,
            .inverse_deviation = own + 2 * channels,
            .scale = problem.scale + n * channels,
            .shift = problem.shift + n * channels,
            .slope = problem.slope};
  }
};

// For each sample: reduce(n, t) on every tile, then merge(n), then write(n, t) on every tile.
template <class Reduce, class Merge, class Write>
void reduce_then_write(const Tiling& tiling, int threads, Reduce reduce, Merge merge, Write write) {
  const int64_t samples = tiling.problem.samples, tiles = tiling.tiles();
  threads = useful_threads(threads, samples * tiling.problem.pixels * tiling.problem.channels);

  // A thread that keeps a whole sample finds it in its cache for the second pass, and waits for no other.
  const int64_t whole = samples - samples % threads;
  parallel_for(whole, threads, [&](int64_t n) {
    for (int64_t t = 0; t < tiles; ++t) reduce(n, t);
    merge(n);
    for (int64_t t = 0; t < tiles; ++t) write(n, t);
  });

  const int64_t rest = samples - whole;
  parallel_for(rest * tiles, threads, [&](int64_t i) { reduce(whole + i / tiles, i % tiles); });
  parallel_for(rest, threads, [&](int64_t i) { merge(whole + i); });
  parallel_for(rest * tiles, threads, [&](int64_t i) { write(whole + i / tiles, i % tiles); });
}

// Moves every tile's moments to the first tile's pivot, and adds them up.
void merge_moments(const Tiling& tiling, int64_t n, float epsilon, float* statistics) {
  const int64_t channels = tiling.problem.channels;
  const double inverse_pixels = 1.0 / static_cast<double>(tiling.problem.pixels);
  float* own = statistics + n * kNormStatistics * channels;
  if (!tiling.problem.normalised) {
    std::fill_n(std::fill_n(own, 2 * channels, 0.f), channels, 1.f);
    return;
  }
  for (int64_t c = 0; c < channels; ++c) {
    const double pivot = tiling.partial(n, 0, 0)[c];
    double sum = 0, sum_of_squares = 0;
    for (int64_t t = 0; t < tiling.tiles(); ++t) {
      const double step = tiling.partial(n, t, 0)[c] - pivot;
      const double tile_sum = tiling.partial(n, t, 1)[c];
      const double moved_sum = tile_sum + step * static_cast<double>(tiling.pixels(t));
      sum += moved_sum;
      sum_of_squares += tiling.partial(n, t, 2)[c] + step * (tile_sum + moved_sum);
    }
    const double offset = sum * inverse_pixels;
    const double variance = std::max(sum_of_squares * inverse_pixels - offset * offset, 0.0);
    own[c] = static_cast<float>(pivot + offset);
    own[channels + c] = static_cast<float>(pivot + offset - own[c]);
    own[2 * channels + c] = static_cast<float>(1.0 / std::sqrt(variance + epsilon));
  }
}

void add_partials(const Tiling& tiling, int64_t n, int64_t which, float* totals) {
  for (int64_t c = 0; c < tiling.problem.channels; ++c) {
    double total = 0;
    for (int64_t t = 0; t < tiling.tiles(); ++t) total += tiling.partial(n, t, which)[c];
    totals[c] = static_cast<float>(total);
  }
}

}  // namespace

int64_t instance_norm_scratch_floats(const NormProblem& problem) {
  return problem.samples * Tiling{problem, nullptr, nullptr}.tiles() * kPartialSums * problem.channels;
}

template <class T>
void instance_norm_forward(const NormProblem& problem, const T* x, const T* skip, float epsilon, T* y,
                           float* statistics, float* scratch, int threads) {
  const NormKernels<T>& kernels = selected_kernels<T>().norm;
  const Tiling tiling{problem, statistics, scratch};
  reduce_then_write(
      tiling, threads,
      [&](int64_t n, int64_t t) {
        if (!problem.normalised) return;
        kernels.sum_moments(tiling.tile(n, t), x + tiling.offset(n, t), tiling.partial(n, t, 0),
                            tiling.partial(n, t, 1), tiling.partial(n, t, 2));
      },
      [&](int64_t n) { merge_moments(tiling, n, epsilon, statistics); },
      [&](int64_t n, int64_t t) {
        const int64_t at = tiling.offset(n, t);
        kernels.normalise(tiling.tile(n, t), x + at, skip ? skip + at : nullptr, y + at);
      });
}

template <class T>
void instance_norm_backward(const NormProblem& problem, const T* grad_y, const T* x, const float* statistics,
                            T* grad_x, float* grad_scale, float* grad_shift, float* scratch, int threads) {
  const NormKernels<T>& kernels = selected_kernels<T>().norm;
  const Tiling tiling{problem, statistics, scratch};
  // It weighs the gradient through the statistics, which is none if they are constants.
  const float inverse_pixels = problem.normalised ? 1.0f / static_cast<float>(problem.pixels) : 0.0f;
  reduce_then_write(
      tiling, threads,
      [&](int64_t n, int64_t t) {
        const int64_t at = tiling.offset(n, t);
        kernels.sum_gradients(tiling.tile(n, t), grad_y + at, x + at, tiling.partial(n, t, 0),
                              tiling.partial(n, t, 1));
      },
      [&](int64_t n) {
        add_partials(tiling, n, 0, grad_scale + n * problem.channels);
        add_partials(tiling, n, 1, grad_shift + n * problem.channels);
      },
      [&](int64_t n, int64_t t) {
        const int64_t at = tiling.offset(n, t), own = n * problem.channels;
        kernels.input_gradient(tiling.tile(n, t), grad_y + at, x + at, grad_scale + own, grad_shift + own,
                               inverse_pixels, grad_x + at);
      });
}

#define ZSTGAN_INSTANTIATE(T)                                                                            \
  template void instance_norm_forward(const NormProblem&, const T*, const T*, float, T*, float*, float*, \
                                      int);                                                              \
  template void instance_norm_backward(const NormProblem&, const T*, const T*, const float*, T*, float*, \
                                       float*, float*, int)
ZSTGAN_INSTANTIATE(float);
ZSTGAN_INSTANTIATE(BFloat16);

}  // namespace zstgan::cpu
