// Runs every kernel on buffers of the exact size, for a sanitizer to watch. Values are tested from Python.
//
// usage: exercise [n], which leaves out each block's nth __syncthreads()
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "ops/cuda/instance_norm.h"
#include "ops/cuda/penalty.h"

using namespace zstgan::cuda;
using std::int64_t;

namespace {

constexpr Queue kQueue{nullptr, 1};

template <class T>
std::vector<T> noise(int64_t size) {
  std::vector<T> values(size);
  for (int64_t i = 0; i < size; ++i) values[i] = static_cast<T>(std::sin(static_cast<float>(i)));
  return values;
}

template <class T>
std::vector<T> unwritten(int64_t size) {
  return std::vector<T>(size, static_cast<T>(NAN));
}

template <class... Buffers>
bool written(const Buffers&... buffers) {
  return (std::ranges::all_of(buffers, [](float value) { return std::isfinite(value); }) && ...);
}

template <class T>
bool exercise(ElementType type, int64_t samples, int64_t pixels, int64_t channels) {
  const int64_t size = samples * pixels * channels;
  const auto x = noise<T>(size), other = noise<T>(size);
  const auto scale = noise<float>(samples * channels), mix = noise<float>(samples);

  const NormProblem problem{type, samples, pixels, channels, scale.data(), scale.data(), 0.2f};
  auto y = unwritten<T>(size), grad_x = y;
  auto statistics = unwritten<float>(samples * kNormStatistics * channels);
  auto grad_scale = unwritten<float>(samples * channels), grad_shift = grad_scale;
  auto scratch = unwritten<float>(instance_norm_scratch_floats(problem, kQueue));
  instance_norm_forward(problem, x.data(), other.data(), 1e-5f, y.data(), statistics.data(), scratch.data(),
                        kQueue);
  instance_norm_backward(problem, other.data(), x.data(), statistics.data(), grad_x.data(), grad_scale.data(),
                         grad_shift.data(), scratch.data(), kQueue);

  const Batch batch{type, samples, pixels * channels};
  auto mixed = unwritten<T>(size), grad_mixed = mixed;
  auto penalty = unwritten<float>(1), norms = unwritten<float>(samples);
  auto squares = unwritten<float>(samples * kPenaltyScratch);
  mix_samples(batch, x.data(), other.data(), mix.data(), mixed.data(), kQueue);
  norm_penalty_forward(batch, mixed.data(), 1e-12f, penalty.data(), norms.data(), squares.data(), kQueue);
  norm_penalty_backward(batch, penalty.data(), mixed.data(), norms.data(), grad_mixed.data(), kQueue);
  return written(y, grad_x, grad_scale, grad_shift, penalty, grad_mixed);
}

template <class T>
bool exercise(ElementType type) {
  // Whole packs and not, each in one chunk and in several, with a last tile that is partly idle.
  return exercise<T>(type, 2, 35, 24) && exercise<T>(type, 2, 7, 3) && exercise<T>(type, 1, 531, 72) &&
         exercise<T>(type, 1, 131, 35);
}

}  // namespace

int main(int count, char** arguments) {
  if (count > 1) shim::dropped_barrier = std::atoi(arguments[1]);
  // Half differs from bfloat16 only in its conversions.
  if (exercise<float>(ElementType::kFloat32) && exercise<__nv_bfloat16>(ElementType::kBFloat16)) return 0;
  std::puts("A kernel left part of its output unwritten.");
  return 1;
}
