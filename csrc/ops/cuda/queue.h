// What every CUDA op takes besides its tensors.
//
// An op launches on the calling thread's current device, allocates nothing and never waits, so a CUDA graph
// can capture it. A launch that fails throws std::runtime_error.
#pragma once

#include <string>

namespace zstgan::cuda {

enum class ElementType { kFloat32, kFloat16, kBFloat16 };

struct Queue {
  void* stream;         // a cudaStream_t
  int multiprocessors;  // of the device: work is cut into enough blocks to fill them
};

// Why the current device cannot run these kernels, or nothing if it can.
std::string device_problem();

}  // namespace zstgan::cuda
