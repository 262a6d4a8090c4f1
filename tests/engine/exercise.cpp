// exercise FOLDER WIDTH HEIGHT THREADS: runs the engine twice on the raw files that test_exercise.py wrote.
// It leaves the results there, and prints the instruction set and how often each run allocated.
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "engine/engine.h"
#include "ops/cpu/instruction_set.h"

namespace fs = std::filesystem;
using namespace zstgan;

namespace {

std::atomic<long> allocations;

template <class T>
std::vector<T> read(const fs::path& file) {
  std::vector<T> values(fs::file_size(file) / sizeof(T));
  std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(values.data()), fs::file_size(file));
  return values;
}

}  // namespace

void* operator new(std::size_t size) { return ++allocations, std::malloc(size); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return ++allocations, std::aligned_alloc(static_cast<std::size_t>(alignment), size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }

int main(int count, char** words) {
  if (count != 5) return 2;
  const fs::path folder = words[1];
  const engine::Plan plan = engine::read_plan(nlohmann::json::parse(std::ifstream(folder / "manifest.json")));
  std::vector<std::vector<float>> weights;
  engine::Tensors tensors;
  for (const fs::path& file : fs::directory_iterator(folder / "weights")) {
    tensors[file.filename()] = weights.emplace_back(read<float>(file));
  }
  const auto pixels = read<std::uint8_t>(folder / "pixels");
  const auto styles = read<float>(folder / "styles");
  const auto if_sketched = [&](const char* name) {
    return plan.sketched ? read<float>(folder / name) : std::vector<float>();
  };
  const auto masks = if_sketched("masks"), parts = if_sketched("parts"), keep = if_sketched("keep");
  const cpu::ImageSize size{std::atoi(words[2]), std::atoi(words[3])};

  engine::Engine running(plan, {tensors}, std::stoi(words[4]));
  std::vector<std::uint8_t> results(styles.size() / plan.style_size * pixels.size() / 3 * running.channels());
  std::cout << cpu::instruction_set();
  for (int run = 0; run < 2; ++run) {
    allocations = 0;
    running.redraw(pixels, size, {masks, parts, plan.sketched ? keep[0] : 1}, styles, results);
    std::cout << " " << allocations.load();
  }
  std::ofstream(folder / "results", std::ios::binary)
      .write(reinterpret_cast<const char*>(results.data()), std::ssize(results));
}
