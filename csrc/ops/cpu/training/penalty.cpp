// Layout: [N, D]. A thread takes whole samples, so no sum crosses threads.
#include "ops/cpu/training/penalty.h"

#include <cmath>

#include "ops/cpu/parallel.h"
#include "ops/cpu/simd/table.h"

namespace zstgan::cpu {
namespace {

using std::int64_t;

// Calls body(n, offset of sample n).
template <class Body>
void for_each_sample(BatchShape shape, int threads, Body body) {
  parallel_for(shape.samples, useful_threads(threads, shape.samples * shape.elements),
               [&](int64_t n) { body(n, n * shape.elements); });
}

}  // namespace

template <class T>
void mix_samples(BatchShape shape, const T* real, const T* fake, const float* mix, T* mixed, int threads) {
  const PenaltyKernels<T>& kernels = selected_kernels<T>().penalty;
  for_each_sample(shape, threads, [&](int64_t n, int64_t at) {
    kernels.mix(shape.elements, real + at, fake + at, mix[n], mixed + at);
  });
}

template <class T>
float norm_penalty_forward(BatchShape shape, const T* x, float epsilon, float* norms, int threads) {
  const PenaltyKernels<T>& kernels = selected_kernels<T>().penalty;
  for_each_sample(shape, threads, [&](int64_t n, int64_t at) {
    norms[n] = static_cast<float>(std::sqrt(kernels.sum_of_squares(shape.elements, x + at) + epsilon));
  });
  double total = 0;
  for (int64_t n = 0; n < shape.samples; ++n) total += (norms[n] - 1.0) * (norms[n] - 1.0);
  return static_cast<float>(total / static_cast<double>(shape.samples));
}

template <class T>
void norm_penalty_backward(BatchShape shape, float grad_penalty, const T* x, const float* norms, T* grad_x,
                           int threads) {
  const PenaltyKernels<T>& kernels = selected_kernels<T>().penalty;
  const float per_sample = 2.0f * grad_penalty / static_cast<float>(shape.samples);
  for_each_sample(shape, threads, [&](int64_t n, int64_t at) {
    kernels.multiply(shape.elements, x + at, per_sample * (norms[n] - 1.0f) / norms[n], grad_x + at);
  });
}

#define ZSTGAN_INSTANTIATE(T)                                                       \
  template void mix_samples(BatchShape, const T*, const T*, const float*, T*, int); \
  template float norm_penalty_forward(BatchShape, const T*, float, float*, int);    \
  template void norm_penalty_backward(BatchShape, float, const T*, const float*, T*, int)
ZSTGAN_INSTANTIATE(float);
ZSTGAN_INSTANTIATE(BFloat16);

}  // namespace zstgan::cpu
