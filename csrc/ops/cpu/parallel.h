// The one place where the CPU ops start threads.
#pragma once

#include <cstdint>

namespace zstgan::cpu {

// The threads worth using for a pass over this many elements: waking them costs more than a small pass.
inline int useful_threads(int threads, std::int64_t elements) {
  constexpr std::int64_t kSmallestSharedPass = 32768;
  return elements < kSmallestSharedPass ? 1 : threads;
}

// Calls body(index) for each index in [0, count). The body must not throw.
template <class Body>
void parallel_for(std::int64_t count, int threads, Body body) {
#pragma omp parallel for schedule(static) num_threads(threads) if (threads > 1 && count > 1)
  for (std::int64_t index = 0; index < count; ++index) body(index);
}

}  // namespace zstgan::cpu
