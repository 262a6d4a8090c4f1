// internals FOLDER: checks the parts of the GPU path that need no GPU, and names each promise that is broken.
#include <atomic>
#include <fstream>
#include <set>
#include <thread>

#include "promises.h"
#include "runtime/engine_cache.h"
#include "runtime/failure.h"
#include "runtime/shared_looks.h"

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

// Search n looks n times, at images of its own level: one that is 1 or 2 wide, and then two that are 3
// wide.
void searches_share_looks(int cores) {
  std::vector<std::pair<int, int>> batches;
  const Look first_levels = [&, caller = std::this_thread::get_id()](auto pixels, int count, auto size) {
    expect(std::this_thread::get_id() == caller, "the networks stay on the calling thread");
    batches.emplace_back(count, size.width);
    std::vector<float> levels;
    for (int image = 0; image < count; ++image) levels.push_back(pixels[3 * size.width * image]);
    return levels;
  };
  std::atomic<int> right = 0, working = 0, crowded = 0;
  share_looks(4, cores, first_levels, [&](std::size_t index, const Look& look) {
    for (std::size_t round = 0; round < index; ++round) {
      crowded += ++working > cores;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      --working;
      const int count = round == 0 ? 1 : 2, width = round == 0 ? 1 + index % 2 : 3;
      const std::vector<std::uint8_t> pixels(3 * width * count, index);
      right += look(pixels, count, {width, 1}) == std::vector<float>(count, index);
    }
  });
  expect(right == 6, "each search gets its own answers");
  expect(batches == decltype(batches){{1, 1}, {2, 2}, {4, 3}, {2, 3}}, "looks of one size share a batch");
  expect(crowded == 0, "no more searches work at once than there are cores");
}

void a_failure_among_searches_is_thrown() {
  const auto cause = [](const Look& segmenter) -> std::string {
    try {
      share_looks(3, 2, segmenter, [](std::size_t index, const Look& look) {
        if (index == 1) throw std::runtime_error("the search");
        look(std::vector<std::uint8_t>(3), 1, {1, 1});
      });
      return "none";
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  };
  expect(cause([](auto, int count, auto) { return std::vector<float>(count); }) == "the search",
         "a search's failure is thrown");
  expect(cause([](auto...) -> std::vector<float> { throw std::runtime_error("the segmenter"); }) ==
             "the segmenter",
         "the segmenter's failure is thrown");
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  const fs::path folder = words[1];
  each_machine_gets_its_own_plan({folder / "machines"});
  only_good_plans_are_kept({folder / "checks"});
  no_cache_costs_only_time(folder / "file");
  for (const int cores : {1, 4}) searches_share_looks(cores);
  a_failure_among_searches_is_thrown();
  return broken > 0;
}
