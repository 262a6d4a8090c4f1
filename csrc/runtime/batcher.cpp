#include "runtime/batcher.h"

namespace zstgan::runtime {
namespace {

constexpr int kNativeRowsPerCore = 4;

bool same_shapes(const Inputs& first, const Inputs& second) {
  return std::ranges::equal(first, second, [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.shape == other.second.shape;
  });
}

}  // namespace

std::vector<Stack> Batcher::run(const std::string& graph, std::span<const Inputs> rows, int batch_size) {
  std::vector<Stack> outputs(rows.size());
  std::list<Request> own;
  for (std::size_t row = 0; row < rows.size(); ++row) own.push_back({&graph, &rows[row], &outputs[row]});
  std::unique_lock lock(mutex_);
  waiting_.splice(waiting_.end(), own);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto is_done = [&] { return !outputs[row].shape.empty(); };
    turn_ended_.wait(lock, [&] { return is_done() || !is_busy_; });
    if (is_done()) continue;
    is_busy_ = true;
    lock.unlock();
    std::exception_ptr failure;
    try {
      run_batch_of({&graph, &rows[row], &outputs[row]}, batch_size);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    is_busy_ = false;
    turn_ended_.notify_all();
    if (!failure) continue;
    // Other threads' rows stay in the queue, so each thread meets its own failure.
    std::erase_if(waiting_, [&](const Request& request) {
      return outputs.data() <= request.output && request.output <= &outputs.back();
    });
    lock.unlock();
    std::rethrow_exception(failure);
  }
  return outputs;
}

void Batcher::exclusively(const std::function<void()>& work) {
  std::unique_lock lock(mutex_);
  turn_ended_.wait(lock, [&] { return !is_busy_; });
  work();
}

void Batcher::run_batch_of(const Request& first, int batch_size) {
  const std::int64_t room = most_rows(first, batch_size);
  std::vector<std::list<Request>::iterator> batch;
  std::unique_lock lock(mutex_);
  batch.push_back(std::ranges::find(waiting_, first.output, &Request::output));
  for (auto other = waiting_.begin(); other != waiting_.end() && std::ssize(batch) < room; ++other) {
    if (other != batch[0] && *other->graph == *first.graph && same_shapes(*other->inputs, *first.inputs)) {
      batch.push_back(other);
    }
  }
  lock.unlock();

  Inputs inputs = *first.inputs;
  std::map<std::string, Stack> joined;
  for (auto& [port, input] : inputs) {
    if (batch.size() == 1) break;
    joined[port].bytes.reserve(batch.size() * input.bytes());
    for (const auto& request : batch) joined[port].append(request->inputs->at(port));
    input = joined[port].view();
  }
  const TensorView output = backend_.run(*first.graph, inputs);
  if (output.shape.empty() || output.shape[0] != std::ssize(batch)) {
    fail(ZSTGAN_BAD_FILE, "The graph ", *first.graph, " does not give a row for each image. Export again.");
  }
  lock.lock();
  for (std::size_t row = 0; row < batch.size(); ++row) {
    batch[row]->output->append(output.rows(row, 1));
    waiting_.erase(batch[row]);
  }
}

std::int64_t Batcher::most_rows(const Request& request, int batch_size) {
  std::int64_t rows = *request.graph == "finder" ? std::min(batch_size, kMostSegmenterBatch) : batch_size;
  if (backend_.device == "cpu") {
    // The engine gives each thread whole images. The others gain little from a batch on a CPU, and their
    // rounding would depend on the rest of it.
    rows = backend_.name == "native" ? kNativeRowsPerCore * cores_ : 1;
  }
  if (const auto pixels = request.inputs->find("pixels"); pixels != request.inputs->end()) {
    rows = std::min(rows, kMostBatchPixels / (pixels->second.shape[1] * pixels->second.shape[2]));
  }
  return std::min<std::int64_t>(rows, backend_.max_batch(*request.graph));
}

}  // namespace zstgan::runtime
