#include <cuda_runtime.h>

#include "ops/cuda/queue.h"

namespace zstgan::cuda {
namespace {

__global__ void probe() {}

}  // namespace

std::string device_problem() {
  cudaFuncAttributes attributes;
  const cudaError_t status = cudaFuncGetAttributes(&attributes, probe);
  return status == cudaSuccess ? "" : cudaGetErrorString(status);
}

}  // namespace zstgan::cuda
