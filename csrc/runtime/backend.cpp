#include "runtime/backend.h"

#include <algorithm>
#include <charconv>

#include "runtime/failure.h"

namespace zstgan::runtime {
namespace {

struct Candidate {
  std::string_view name;
  Opener* open;  // null if it is not in this build
};

// Fastest first.
constexpr Candidate kCandidates[] = {
    {"tensorrt", ZSTGAN_OPEN_TENSORRT},
    {"native", open_native},
    {"onnx", ZSTGAN_OPEN_ONNX},
    {"torchscript", ZSTGAN_OPEN_TORCHSCRIPT},
};

std::vector<Device> devices_named(std::string_view name) {
  if (name == "auto") return {{0}, {}};
  if (name == "cpu") return {Device{}};
  if (name == "cuda") return {Device{0}};
  if (constexpr std::string_view kPrefix = "cuda:"; name.starts_with(kPrefix)) {
    int index = 0;
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + kPrefix.size(), end, index);
    if (parsed.ec == std::errc{} && parsed.ptr == end && index >= 0) return {Device{index}};
  }
  fail(ZSTGAN_BAD_ARGUMENT, "There is no device '", name, "'. Choose auto, cpu, cuda or cuda:N.");
}

}  // namespace

void Backend::redraw_on_device(const DeviceBatch&, std::span<const float>) {
  fail(ZSTGAN_UNAVAILABLE, "Only the tensorrt backend takes device buffers.");
}

RunningBackend open_backend(const Folder& folder, const Settings& settings) {
  std::vector<Candidate> candidates(std::begin(kCandidates), std::end(kCandidates));
  if (settings.backend != "auto") {
    std::erase_if(candidates, [&](const Candidate& other) { return other.name != settings.backend; });
  }
  if (candidates.empty()) {
    std::string names = "auto";
    for (const Candidate& candidate : kCandidates) names += join(", ", candidate.name);
    fail(ZSTGAN_BAD_ARGUMENT, "There is no backend '", settings.backend, "'. Choose from: ", names, ".");
  }

  std::string obstacles;
  for (const Device device : devices_named(settings.device)) {
    for (const auto& [name, open] : candidates) {
      try {
        if (!open) fail(ZSTGAN_UNAVAILABLE, "This libzstgan was built without the ", name, " backend.");
        return {std::string(name), device.name(), open(folder, settings, device)};
      } catch (const Failure& failure) {
        if (failure.status != ZSTGAN_UNAVAILABLE) throw;
        if (obstacles.find(failure.what()) == std::string::npos) obstacles += join("\n", failure.what());
      }
    }
  }
  fail(ZSTGAN_UNAVAILABLE, obstacles.substr(1));
}

}  // namespace zstgan::runtime
