// Owners for the little of the CUDA runtime that TensorRT needs around it.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "runtime/failure.h"

namespace zstgan::runtime {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) fail(ZSTGAN_FAILED, "CUDA failed: ", cudaGetErrorString(status), ".");
}

// Makes a GPU the calling thread's, and then gives the caller's own back.
class OnGpu {
 public:
  explicit OnGpu(int index) {
    check(cudaGetDevice(&previous_));
    check(cudaSetDevice(index));
  }
  OnGpu(const OnGpu&) = delete;
  ~OnGpu() { cudaSetDevice(previous_); }

 private:
  int previous_ = 0;
};

// Device memory that only grows.
class DeviceFloats {
 public:
  float* reserve(std::size_t count) {
    if (count > capacity_) {
      void* memory = nullptr;
      check(cudaMalloc(&memory, count * sizeof(float)));
      memory_.reset(memory, cudaFree);
      capacity_ = count;
    }
    return static_cast<float*>(memory_.get());
  }

  // `values` is pageable, so CUDA has staged it by the time this returns.
  float* upload(const float* values, std::size_t count, cudaStream_t stream) {
    float* copy = reserve(count);
    check(cudaMemcpyAsync(copy, values, count * sizeof(float), cudaMemcpyHostToDevice, stream));
    return copy;
  }

 private:
  std::shared_ptr<void> memory_;
  std::size_t capacity_ = 0;
};

using Stream = std::shared_ptr<CUstream_st>;
using Event = std::shared_ptr<CUevent_st>;

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

inline Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return {event, cudaEventDestroy};
}

}  // namespace zstgan::runtime
