#include "runtime/shared_looks.h"

#include <barrier>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

namespace zstgan::runtime {
namespace {

struct Request {
  std::span<const std::uint8_t> pixels;
  int count;
  cpu::ImageSize size;
  std::vector<float> answer;
};

void answer_together(std::span<Request* const> requests, const Look& look) {
  std::map<std::pair<int, int>, std::vector<Request*>> by_size;
  for (Request* request : requests) by_size[{request->size.width, request->size.height}].push_back(request);
  for (const auto& [size, alike] : by_size) {
    std::vector<std::uint8_t> pixels;
    int count = 0;
    for (const Request* request : alike) {
      pixels.insert(pixels.end(), request->pixels.begin(), request->pixels.end());
      count += request->count;
    }
    const std::vector<float> packed = look(pixels, count, alike.front()->size);
    auto next = packed.begin();
    for (Request* request : alike) {
      const auto first = std::exchange(next, next + std::ssize(packed) / count * request->count);
      request->answer.assign(first, next);
    }
  }
}

}  // namespace

// The networks stay on the calling thread, because libtorch keeps its convolution plans by thread.
void share_looks(std::size_t count, int cores, const Look& look,
                 const std::function<void(std::size_t, const Look&)>& search) {
  // Its phases alternate: the searches work until they ask or end, and then this thread answers.
  std::barrier<> turn(static_cast<std::ptrdiff_t>(count) + 1);
  std::vector<std::mutex> seats(cores);
  std::vector<Request*> asked(count);
  std::vector<std::exception_ptr> search_failures(count);
  std::exception_ptr look_failure;

  const auto run_search = [&](std::size_t index) {
    std::unique_lock seat(seats[index % seats.size()]);
    search(index, [&](std::span<const std::uint8_t> pixels, int images, cpu::ImageSize size) {
      Request request{pixels, images, size, {}};
      asked[index] = &request;
      seat.unlock();
      turn.arrive_and_wait();
      turn.arrive_and_wait();
      seat.lock();
      if (look_failure) std::rethrow_exception(look_failure);
      return std::move(request.answer);
    });
  };
  std::vector<Request*> waiting;
  waiting.reserve(count);  // Nothing may throw while the searches wait for this thread.
  std::vector<std::jthread> threads(count);
  for (std::size_t index = 0; index < count; ++index) {
    try {
      threads[index] = std::jthread([&, index] {
        try {
          run_search(index);
        } catch (...) {
          search_failures[index] = std::current_exception();
        }
        turn.arrive_and_drop();
      });
    } catch (...) {
      search_failures[index] = std::current_exception();
      turn.arrive_and_drop();
    }
  }

  while (true) {
    turn.arrive_and_wait();
    waiting.clear();
    for (Request*& request : asked) {
      if (request) waiting.push_back(std::exchange(request, nullptr));
    }
    if (waiting.empty()) break;
    try {
      answer_together(waiting, look);
    } catch (...) {
      look_failure = std::current_exception();
    }
    turn.arrive_and_wait();
  }
  for (const std::exception_ptr& failure : search_failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace zstgan::runtime
