// Stands in for the CUDA runtime, so that a C++ compiler builds the unchanged kernel sources for the CPU.
//
// Each lane of a block is a thread, and blocks run one after another. Types, and the conversions of half and
// bfloat16, are the toolkit's own.
#pragma once

#include <cuda_bf16.h>
#include <driver_types.h>
#include <pthread.h>

#include <cmath>
#include <thread>
#include <vector>

#undef __shared__
#undef __launch_bounds__
#define __shared__ static
#define __launch_bounds__(threads, blocks)

inline thread_local uint3 threadIdx, blockIdx;
inline dim3 gridDim;

namespace shim {

// Two barriers take turns. With one, a lane that has hurried to the next would look to ThreadSanitizer as if
// it were ordered before a lane still leaving the last.
inline pthread_barrier_t barriers[2];
inline thread_local unsigned turn;

inline void meet() { pthread_barrier_wait(&barriers[turn++ % 2]); }

// Lets a test prove that a missing __syncthreads() is caught: the nth of each block does nothing.
inline int dropped_barrier = -1;
inline thread_local int barriers_passed;

}  // namespace shim

inline void __syncthreads() {
  if (shim::barriers_passed++ != shim::dropped_barrier) shim::meet();
}

inline float __fdividef(float dividend, float divisor) { return dividend / divisor; }
inline float rsqrtf(float x) noexcept { return 1 / std::sqrt(x); }

inline const char* cudaGetErrorString(cudaError_t) { return "invalid configuration argument"; }

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, Kernel) {
  return cudaSuccess;
}

template <class Kernel, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, Kernel kernel,
                               const Arguments&... arguments) {
  const unsigned lanes = config->blockDim.x;
  if (config->gridDim.x == 0 || lanes == 0 || lanes > 1024) return cudaErrorInvalidConfiguration;
  gridDim = config->gridDim;
  for (auto& barrier : shim::barriers) pthread_barrier_init(&barrier, nullptr, lanes);
  std::vector<std::thread> threads;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    threads.emplace_back([&, lane] {
      threadIdx.x = lane;
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
        shim::barriers_passed = 0;
        kernel(arguments...);
        shim::meet();
      }
    });
  }
  for (auto& thread : threads) thread.join();
  for (auto& barrier : shim::barriers) pthread_barrier_destroy(&barrier);
  return cudaSuccess;
}
