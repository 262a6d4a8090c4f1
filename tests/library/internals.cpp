// internals FOLDER: checks the parts of the GPU path that need no GPU, and names each promise that is broken.
#include <atomic>
#include <fstream>
#include <set>
#include <thread>

#include "promises.h"
#include "runtime/batcher.h"
#include "runtime/engine_cache.h"
#include "runtime/failure.h"

namespace {

namespace fs = std::filesystem;
using namespace zstgan::runtime;

const EngineKey kOrin{
    "graph", {10, 3, 0, 30}, {"Orin", 87, 16, std::uint64_t{61} << 30}, {8, 8, 8, 256, 1024}};

// Its plans are "plan 1", "plan 2" and so on.
struct Machine {
  // The plan that it ends up with, or the cause of its failure.
  std::string open(const EngineKey& key = kOrin) try {
    std::string loaded;
    load_cached_plan(
        cache, key, [&] { return join("plan ", ++builds); },
        [&](const std::string& plan) {
          if (refused.contains(plan)) fail(ZSTGAN_FAILED, plan, " is refused");
          loaded = plan;
        });
    return loaded;
  } catch (const Failure& failure) {
    return failure.what();
  }

  std::vector<fs::path> files() const {
    std::vector<fs::path> found;
    for (std::error_code ignored; const fs::path& entry : fs::recursive_directory_iterator(cache, ignored)) {
      if (fs::is_regular_file(entry)) found.push_back(entry);
    }
    return found;
  }

  fs::path cache;
  std::set<std::string> refused{};
  int builds = 0;
};

void each_machine_gets_its_own_plan(Machine machine) {
  expect(machine.open() == "plan 1" && machine.open() == "plan 1", "a plan is built once");
  std::vector<EngineKey> others(9, kOrin);
  others[0].graph_sha256 = "another";
  others[1].version[3] = 26;
  others[2].gpu.name = "Thor";
  others[3].gpu.compute_capability = 86;
  others[4].gpu.multiprocessors = 8;
  others[5].gpu.memory_bytes /= 2;
  others[6].profile.usual_batch = 1;
  others[7].profile.max_batch = 32;
  others[8].profile.max_size = 2048;
  for (int index = 0; index < std::ssize(others); ++index) {
    expect(machine.open(others[index]) == join("plan ", index + 2), join("key ", index, " has its own plan"));
  }
  EngineKey rebooted = kOrin;
  rebooted.gpu.memory_bytes -= 4096;
  expect(machine.open(rebooted) == "plan 1", "a page of memory makes no other GPU");
}

void only_good_plans_are_kept(Machine machine) {
  machine.refused = {"plan 1"};
  expect(machine.open() == "plan 1 is refused" && machine.files().empty(), "a wrong plan is not cached");
  expect(machine.open() == "plan 2", "the next call builds again");

  machine.refused = {"plan 2", "plan 3"};
  expect(machine.open() == "plan 3 is refused", "a refused plan is rebuilt only once");
  machine.refused = {};
  expect(machine.open() == "plan 2", "a plan outlives a time when nothing loads");

  machine.refused = {"plan 2"};
  expect(machine.open() == "plan 4" && machine.files().size() == 1, "a refused plan is replaced");
  std::ofstream(machine.files().at(0)) << "pla";
  expect(machine.open() == "plan 5" && machine.files().size() == 1, "a damaged plan is replaced unloaded");
  expect(machine.open() == "plan 5", "the replacement is kept");
}

void no_cache_costs_only_time(const fs::path& file) {
  std::ofstream(file) << "not a folder";
  for (Machine machine : {Machine{file}, Machine{}}) {
    expect(machine.open() == "plan 1" && machine.open() == "plan 2", "no cache costs only time");
  }
}

// Gives each image back. It refuses those that are 3 wide.
struct Echo : Backend {
  TensorView run(const std::string&, const Inputs& inputs) override {
    expect(++running == 1, "the backend runs one batch at a time");
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    --running;
    const TensorView& pixels = inputs.at("pixels");
    if (pixels.shape[2] == 3) throw std::runtime_error("too wide");
    largest = std::max(largest, pixels.shape[0]);
    return pixels;
  }

  std::atomic<int> running = 0;
  std::int64_t largest = 0;
};

void threads_share_bounded_batches() {
  Echo echo;
  echo.device = "cuda:0";
  Batcher batcher(echo, 1);
  std::atomic<int> right = 0, refused = 0;
  std::vector<std::jthread> threads;
  for (std::uint8_t level = 0; level < 9; ++level) {
    threads.emplace_back([&, level] {
      const std::vector<std::uint8_t> pixels(3 * (1 + level % 3), level);
      const std::vector<Inputs> rows(
          5, {{"pixels", {{1, 1, 1 + level % 3, 3}, Element::kUint8, pixels.data()}}});
      try {
        for (const Stack& output : batcher.run("redraw", rows, 4)) right += output.bytes == pixels;
      } catch (const std::runtime_error&) {
        ++refused;
      }
    });
  }
  threads.clear();
  expect(right == 30 && refused == 3, "each thread gets its own rows, or its own failure");
  expect(echo.largest == 4, "batches fill up to their size and no further");
}

void halves_are_widened() {
  const std::string header = R"({"x":{"dtype":"F16","shape":[4],"data_offsets":[0,8]}})";
  std::string content(8, '\0');
  content[0] = static_cast<char>(header.size());
  content += header + std::string("\x00\x3c\x00\xc1\x01\x00\xff\x7b", 8);
  expect(parse_safetensors(content, "halves").at("x").values == std::vector{1.f, -2.5f, 0x1p-24f, 65504.f},
         "fp16 weights are read exactly");
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  const fs::path folder = words[1];
  each_machine_gets_its_own_plan({folder / "machines"});
  only_good_plans_are_kept({folder / "checks"});
  no_cache_costs_only_time(folder / "file");
  threads_share_bounded_batches();
  halves_are_widened();
  return broken > 0;
}
