// The one place where the CPU ops start threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>

namespace zstgan::cpu {

// The threads worth using for a pass over this many elements: waking them costs more than a small pass.
inline int useful_threads(int threads, std::int64_t elements) {
  constexpr std::int64_t kSmallestSharedPass = 32768;
  return elements < kSmallestSharedPass ? 1 : threads;
}

// Calls body(index) for each index in [0, count). The body must not throw.
template <class Body>
void parallel_for(std::int64_t count, int threads, Body body) {
  if (threads > 1 && count > 1) {
#pragma omp parallel for schedule(static) num_threads(threads)
    for (std::int64_t index = 0; index < count; ++index) body(index);
  } else {  // OpenMP would allocate a team even for one thread.
    for (std::int64_t index = 0; index < count; ++index) body(index);
  }
}

// Calls body(task, worker) for each task in [0, count), on whichever worker is free. There are no more
// workers than threads or tasks.
template <class Body>
void share_out(std::int64_t count, int threads, Body body) {
  std::atomic<std::int64_t> next = 0;
  parallel_for(count < threads ? count : threads, threads, [&](std::int64_t worker) {
    for (std::int64_t task = next++; task < count; task = next++) body(task, worker);
  });
}

// The same, but each worker has one run of the tasks. If those are a map's rows, it finds in its own cache
// what it wrote for the layer before.
template <class Body>
void split_up(std::int64_t count, int threads, Body body) {
  const std::int64_t workers = count < threads ? count : threads;
  parallel_for(workers, threads, [&](std::int64_t worker) {
    for (auto task = count * worker / workers; task < count * (worker + 1) / workers; ++task)
      body(task, worker);
  });
}

// Calls body(image, worker, threads) for each image in [0, count). A thread that keeps whole images waits for
// no other, and the threads share each image that is left. The body may throw.
template <class Body>
void for_each_image(std::int64_t count, int threads, Body body) {
  const std::int64_t whole = count - count % threads;
  std::exception_ptr failure;
  std::atomic_flag has_failed;
  parallel_for(whole > 0 ? threads : 0, threads, [&](std::int64_t worker) {
    try {
      for (std::int64_t image = worker; image < whole; image += threads) body(image, worker, 1);
    } catch (...) {
      if (!has_failed.test_and_set()) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
  for (std::int64_t image = whole; image < count; ++image) body(image, 0, threads);
}

}  // namespace zstgan::cpu
