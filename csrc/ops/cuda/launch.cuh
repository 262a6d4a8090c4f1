// The host's side of a kernel: choosing its instance and launching it.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <stdexcept>
#include <string>

#include "ops/cuda/block.cuh"
#include "ops/cuda/queue.h"

namespace zstgan::cuda {

constexpr int kPackBytes = 16;

constexpr int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

// Several waves, so that little of the chip is idle during the last.
constexpr int64_t blocks_that_fill(Queue queue) { return 8 * int64_t{queue.multiprocessors}; }

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), int64_t blocks, Queue queue, const Arguments&... arguments) {
  if (blocks > std::numeric_limits<int>::max()) throw std::runtime_error("The tensor is too large for CUDA");
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = dim3(kThreads);
  config.stream = static_cast<cudaStream_t>(queue.stream);
  if (const cudaError_t status = cudaLaunchKernelEx(&config, kernel, arguments...); status != cudaSuccess) {
    throw std::runtime_error(std::string("A CUDA kernel did not launch: ") + cudaGetErrorString(status));
  }
}

// Packs of 16 bytes need rows that are whole packs long, in tensors that start on one.
inline int pack_width(ElementType type, int64_t row, std::initializer_list<const void*> tensors) {
  const int width = kPackBytes / (type == ElementType::kFloat32 ? 4 : 2);
  for (const void* tensor : tensors) {
    if (reinterpret_cast<std::uintptr_t>(tensor) % kPackBytes != 0) return 1;
  }
  return row % width == 0 ? width : 1;
}

template <class T, class Body>
void with_pack_of(int width, Body body) {
  width == 1 ? body(Pack<T, 1>{}) : body(Pack<T, kPackBytes / sizeof(T)>{});
}

// Calls body(a Pack of this type and width).
template <class Body>
void with_pack(ElementType type, int width, Body body) {
  switch (type) {
    case ElementType::kFloat32:
      return with_pack_of<float>(width, body);
    case ElementType::kFloat16:
      return with_pack_of<__half>(width, body);
    case ElementType::kBFloat16:
      return with_pack_of<__nv_bfloat16>(width, body);
  }
}

}  // namespace zstgan::cuda
