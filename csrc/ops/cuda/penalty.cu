// Layout: [N, D], with D counted in packs. A block takes one chunk of one sample, and there are enough chunks
// to fill the chip at batch 1. Each kernel is bound by memory, so it makes one pass and no temporary.
#include <algorithm>

#include "ops/cuda/launch.cuh"
#include "ops/cuda/penalty.h"

namespace zstgan::cuda {
namespace {

struct Chunking {
  int64_t samples, packs, chunk_packs;
  int chunks;  // in each sample

  int64_t blocks() const { return samples * chunks; }

  __device__ int64_t sample() const { return blockIdx.x / chunks; }

  __device__ Walk walk() const {
    const int chunk = blockIdx.x % chunks;
    const int64_t first = chunk * chunk_packs + threadIdx.x;
    const int64_t end = chunk + 1 < chunks ? (chunk + 1) * chunk_packs : packs;
    return {sample() * packs + first, kThreads, count_below(end, first, kThreads)};
  }
};

Chunking make_chunking(Batch batch, int width, Queue queue) {
  constexpr int64_t kRound = kThreads * kLoadsInFlight;
  const int64_t packs = batch.elements / width;
  const int64_t wanted = std::clamp<int64_t>(blocks_that_fill(queue) / batch.samples, 1, kPenaltyScratch);
  const int64_t chunk_packs = divide_up(divide_up(packs, wanted), kRound) * kRound;
  return {batch.samples, packs, chunk_packs, static_cast<int>(divide_up(packs, chunk_packs))};
}

struct Sum {
  float value;

  __device__ void merge(const Sum& other) { value += other.value; }
};

template <class P>
__global__ void __launch_bounds__(kThreads, kResidentBlocks)
    mix_chunks(Chunking chunking, const P* real, const P* fake, const float* mix, P* mixed) {
  const float share = mix[chunking.sample()];
  const auto load = [&](int64_t at) { return Two<P>{real[at], fake[at]}; };
  chunking.walk().visit(load, [&](int64_t at, const Two<P>& both) {
    mixed[at] = P::of([&](int lane) { return share * both.first[lane] + (1 - share) * both.second[lane]; });
  });
}

template <class P>
__global__ void __launch_bounds__(kThreads, kResidentBlocks)
    square_chunks(Chunking chunking, const P* x, float* squares) {
  Sum sum{};
  const auto load = [&](int64_t at) { return x[at]; };
  chunking.walk().visit(load, [&](int64_t, const P& pack) {
#pragma unroll
    for (int lane = 0; lane < P::kWidth; ++lane) sum.value += pack[lane] * pack[lane];
  });
  sum = merge_rows(sum, 1);
  if (threadIdx.x == 0) squares[blockIdx.x] = sum.value;
}

// One block, with a thread for each sample.
__global__ void __launch_bounds__(kThreads, kResidentBlocks)
    conclude(Chunking chunking, const float* squares, float epsilon, float* penalty, float* norms) {
  Sum sum{};
  for (int64_t sample = threadIdx.x; sample < chunking.samples; sample += kThreads) {
    float total = 0;
    for (int chunk = 0; chunk < chunking.chunks; ++chunk) total += squares[sample * chunking.chunks + chunk];
    const float norm = sqrtf(total + epsilon);
    norms[sample] = norm;
    sum.value += (norm - 1) * (norm - 1);
  }
  sum = merge_rows(sum, 1);
  if (threadIdx.x == 0) *penalty = sum.value / static_cast<float>(chunking.samples);
}

template <class P>
__global__ void __launch_bounds__(kThreads, kResidentBlocks)
    scale_chunks(Chunking chunking, const float* grad_penalty, const P* x, const float* norms, P* grad_x) {
  const float norm = norms[chunking.sample()];
  const float factor = 2 * *grad_penalty * (norm - 1) / (norm * static_cast<float>(chunking.samples));
  const auto load = [&](int64_t at) { return x[at]; };
  chunking.walk().visit(load, [&](int64_t at, const P& pack) {
    grad_x[at] = P::of([&](int lane) { return factor * pack[lane]; });
  });
}

}  // namespace

void mix_samples(Batch batch, const void* real, const void* fake, const float* mix, void* mixed,
                 Queue queue) {
  const int width = pack_width(batch.type, batch.elements, {real, fake, mixed});
  const Chunking chunking = make_chunking(batch, width, queue);
  with_pack(batch.type, width, [&]<class P>(P) {
    launch(mix_chunks<P>, chunking.blocks(), queue, chunking, static_cast<const P*>(real),
           static_cast<const P*>(fake), mix, static_cast<P*>(mixed));
  });
}

void norm_penalty_forward(Batch batch, const void* x, float epsilon, float* penalty, float* norms,
                          float* scratch, Queue queue) {
  const int width = pack_width(batch.type, batch.elements, {x});
  const Chunking chunking = make_chunking(batch, width, queue);
  with_pack(batch.type, width, [&]<class P>(P) {
    launch(square_chunks<P>, chunking.blocks(), queue, chunking, static_cast<const P*>(x), scratch);
  });
  launch(conclude, 1, queue, chunking, scratch, epsilon, penalty, norms);
}

void norm_penalty_backward(Batch batch, const float* grad_penalty, const void* x, const float* norms,
                           void* grad_x, Queue queue) {
  const int width = pack_width(batch.type, batch.elements, {x, grad_x});
  const Chunking chunking = make_chunking(batch, width, queue);
  with_pack(batch.type, width, [&]<class P>(P) {
    launch(scale_chunks<P>, chunking.blocks(), queue, chunking, grad_penalty, static_cast<const P*>(x), norms,
           static_cast<P*>(grad_x));
  });
}

}  // namespace zstgan::cuda
