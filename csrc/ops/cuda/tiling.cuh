// Layout: [N, P, C], with C counted in packs. A block takes one chunk of a sample's pixels and one tile of
// its channels. Its threads stand in rows: a row reads a pixel's part of the tile, up to a whole cache line,
// and a thread stays on the same channels throughout, so all that it knows of them stays in registers.
//
// Both directions of the norm total something over the pixels and then rewrite each pixel. A `Pass` says
// what:
//
//   Tally tally(Place)            totals a thread's own pixels; tallies merge
//   void publish(Place, Tally)    writes what follows from the channels' grand total
//   void rewrite(Place)           reads that back, and writes the thread's pixels
//
// A sample of one chunk takes one launch. Otherwise the three are a launch each, with enough chunks to fill
// the chip even at batch 1.
#pragma once

#include <algorithm>
#include <bit>

#include "ops/cuda/launch.cuh"

namespace zstgan::cuda {

// A thread's part of the work.
struct Place {
  int64_t sample;
  int chunk, row;
  int column;     // which pack of a pixel
  bool has_work;  // the last tile can be wider than what is left of a pixel
  Walk pixels;    // indices of packs in the whole tensor
};

struct Tiling {
  int64_t samples, pixels, chunk_pixels;
  int packs;    // in a pixel
  int columns;  // packs in a tile
  int tiles, chunks;

  __device__ Place place(unsigned block) const {
    const int rows = kThreads / columns, row = threadIdx.x / columns;
    const int column = block % tiles * columns + threadIdx.x % columns, chunk = block / tiles % chunks;
    const int64_t sample = block / tiles / chunks, first = chunk * chunk_pixels + row;
    const int64_t end = chunk + 1 < chunks ? (chunk + 1) * chunk_pixels : pixels;
    const Walk walk{(sample * pixels + first) * packs + column, int64_t{rows} * packs,
                    count_below(end, first, rows)};
    return {sample, chunk, row, column, column < packs, walk};
  }

  // Where a chunk's tally waits between launches.
  __device__ int64_t slot(const Place& place, int chunk) const {
    return (place.sample * chunks + chunk) * packs + place.column;
  }
};

inline Tiling make_tiling(int64_t samples, int64_t pixels, int64_t channels, int width, Queue queue) {
  // A thread gets through this many pixels in less time than two more launches would take.
  constexpr int kFewPixels = 16;
  const int packs = static_cast<int>(channels / width);
  const int columns = std::min<int>(std::bit_ceil<unsigned>(packs), width == 1 ? 32 : 8);
  const int tiles = static_cast<int>(divide_up(packs, columns)), rows = kThreads / columns;
  const int64_t wanted = divide_up(blocks_that_fill(queue), samples * tiles);
  const int64_t round = rows * kLoadsInFlight;
  const int64_t chunk_pixels =
      pixels <= kFewPixels * rows ? pixels : divide_up(divide_up(pixels, wanted), round) * round;
  return {samples,
          pixels,
          chunk_pixels,
          packs,
          columns,
          tiles,
          static_cast<int>(divide_up(pixels, chunk_pixels))};
}

template <class Pass>
__device__ typename Pass::Tally tally_block(const Pass& pass, const Tiling& tiling, const Place& place) {
  return merge_rows(place.has_work ? pass.tally(place) : typename Pass::Tally{}, tiling.columns);
}

template <class Pass>
__global__ void __launch_bounds__(kThreads, kResidentBlocks) whole_pass(Pass pass, Tiling tiling) {
  const Place place = tiling.place(blockIdx.x);
  const auto total = tally_block(pass, tiling, place);
  if (place.has_work && place.row == 0) pass.publish(place, total);
  __syncthreads();
  if (place.has_work) pass.rewrite(place);
}

template <class Pass>
__global__ void __launch_bounds__(kThreads, kResidentBlocks)
    tally_chunks(Pass pass, Tiling tiling, typename Pass::Tally* tallies) {
  const Place place = tiling.place(blockIdx.x);
  const auto total = tally_block(pass, tiling, place);
  if (place.has_work && place.row == 0) tallies[tiling.slot(place, place.chunk)] = total;
}

// One block for each tile of each sample.
template <class Pass>
__global__ void __launch_bounds__(kThreads, kResidentBlocks)
    publish_totals(Pass pass, Tiling tiling, const typename Pass::Tally* tallies) {
  const unsigned sample = blockIdx.x / tiling.tiles, tile = blockIdx.x % tiling.tiles;
  const Place place = tiling.place(sample * tiling.chunks * tiling.tiles + tile);
  typename Pass::Tally total{};
#pragma unroll 1
  for (int chunk = place.row; place.has_work && chunk < tiling.chunks; chunk += kThreads / tiling.columns) {
    total.merge(tallies[tiling.slot(place, chunk)]);
  }
  total = merge_rows(total, tiling.columns);
  if (place.has_work && place.row == 0) pass.publish(place, total);
}

// Last block first: the chunks that were tallied last are the likeliest to be in L2 still.
template <class Pass>
__global__ void __launch_bounds__(kThreads, kResidentBlocks) rewrite_chunks(Pass pass, Tiling tiling) {
  const Place place = tiling.place(gridDim.x - 1 - blockIdx.x);
  if (place.has_work) pass.rewrite(place);
}

template <class Pass>
void run_pass(const Pass& pass, const Tiling& tiling, float* scratch, Queue queue) {
  const int64_t tiles = tiling.samples * tiling.tiles;
  if (tiling.chunks == 1) return launch(whole_pass<Pass>, tiles, queue, pass, tiling);
  auto* tallies = reinterpret_cast<typename Pass::Tally*>(scratch);
  launch(tally_chunks<Pass>, tiles * tiling.chunks, queue, pass, tiling, tallies);
  launch(publish_totals<Pass>, tiles, queue, pass, tiling, tallies);
  launch(rewrite_chunks<Pass>, tiles * tiling.chunks, queue, pass, tiling);
}

}  // namespace zstgan::cuda
