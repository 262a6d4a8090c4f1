#include "ops/cpu/instruction_set.h"

#include <atomic>
#include <stdexcept>

#include "ops/cpu/simd/table.h"

namespace zstgan::cpu {
namespace {

struct Build {
  std::string name;
  KernelTable table;
};

// The features tested here must cover the flags in csrc/ops/CMakeLists.txt.
std::vector<Build> find_runnable_builds() {
  std::vector<Build> builds;
#if defined(__x86_64__)
  __builtin_cpu_init();
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  if (has_avx2 && has_avx512) builds.push_back({"avx512", avx512::kernel_table()});
  if (has_avx2) builds.push_back({"avx2", avx2::kernel_table()});
#elif defined(__aarch64__)
  builds.push_back({"neon", neon::kernel_table()});
#endif
  builds.push_back({"portable", portable::kernel_table()});
  return builds;
}

const std::vector<Build>& runnable_builds() {
  static const std::vector<Build> builds = find_runnable_builds();
  return builds;
}

std::atomic<std::size_t> selected_index{0};

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const Build& build : runnable_builds()) names.push_back(build.name);
  return names;
}

std::string instruction_set() { return runnable_builds()[selected_index].name; }

void select_instruction_set(const std::string& name) {
  const std::vector<Build>& builds = runnable_builds();
  std::string choices;
  for (std::size_t index = 0; index < builds.size(); ++index) {
    if (builds[index].name == name) {
      selected_index = index;
      return;
    }
    choices += (index == 0 ? "" : ", ") + builds[index].name;
  }
  throw std::invalid_argument("this CPU has no kernels named '" + name + "'; choose from " + choices);
}

template <>
const Kernels<float>& selected_kernels() {
  return runnable_builds()[selected_index].table.float32;
}

template <>
const Kernels<BFloat16>& selected_kernels() {
  return runnable_builds()[selected_index].table.bfloat16;
}

const InferenceKernels& inference_kernels() { return runnable_builds()[selected_index].table.inference; }

const TileKernels& tile_kernels() { return runnable_builds()[selected_index].table.tiles; }

const AttentionKernels& attention_kernels() { return runnable_builds()[selected_index].table.attention; }

const PairKernels* pair_kernels() {
#if defined(__x86_64__)
  if (instruction_set() == "avx512" && __builtin_cpu_supports("avx512vnni")) {
    static const PairKernels kernels = avx512_vnni::pair_kernels();
    return &kernels;
  }
#endif
  return nullptr;
}

}  // namespace zstgan::cpu
