// Dynamic batching: runs single rows through a backend in batches of bounded size.
//
// Any thread may call it. Rows of one graph and shape share a batch, also across threads. No row waits for
// others to arrive, so batches grow only as far as the backend falls behind.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "runtime/backend.h"

namespace zstgan::runtime {

constexpr std::int64_t kMostBatchPixels = 2048 * 2048;
constexpr int kMostSegmenterBatch = 8;  // An engine sets memory aside for as many of the longest scans.

// How one call may use the machine.
struct Resources {
  int threads;     // for the work around the networks
  int batch_size;  // the most rows that a GPU takes at once
};

class Batcher {
 public:
  // `cores` are those of the native engine.
  Batcher(Backend& backend, int cores) : backend_(backend), cores_(cores) {}

  // Each row holds tensors with a batch of 1, and gets one back.
  std::vector<Stack> run(const std::string& graph, std::span<const Inputs> rows, int batch_size);

  // Runs `work` while the backend runs nothing else.
  void exclusively(const std::function<void()>& work);

 private:
  struct Request {
    const std::string* graph;
    const Inputs* inputs;
    Stack* output;
  };

  void run_batch_of(const Request& first, int batch_size);
  std::int64_t most_rows(const Request& request, int batch_size);

  Backend& backend_;
  int cores_;
  std::mutex mutex_;  // for the members below, and the outputs of waiting rows
  std::condition_variable turn_ended_;
  bool is_busy_ = false;
  std::list<Request> waiting_;
};

}  // namespace zstgan::runtime
