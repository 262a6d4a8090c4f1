#include "runtime/backend.h"

namespace zstgan::runtime {
namespace {

constexpr std::string_view kFastestFirst[] = {"tensorrt", "native", "onnx", "torch", "torchscript"};

std::vector<std::string> devices_named(const std::string& name) {
  if (name == "auto") return {"cuda:0", "cpu"};
  if (name == "cpu") return {name};
  if (name == "cuda") return {"cuda:0"};
  const std::string index = name.starts_with("cuda:") ? name.substr(5) : "";
  if (index.empty() || index.size() > 3 || index.find_first_not_of("0123456789") != index.npos) {
    fail(ZSTGAN_BAD_ARGUMENT, "There is no device '", name, "'. Choose auto, cpu, cuda or cuda:N.");
  }
  return {join("cuda:", std::stoi(index))};
}

}  // namespace

std::vector<std::pair<std::string, std::string>> backends_to_try(const std::string& backend,
                                                                 const std::string& device) {
  if (backend != "auto" && std::ranges::count(kFastestFirst, backend) == 0) {
    std::string names = "auto";
    for (const std::string_view name : kFastestFirst) names += join(", ", name);
    fail(ZSTGAN_BAD_ARGUMENT, "There is no backend '", backend, "'. Choose from: ", names, ".");
  }
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& place : devices_named(device)) {
    for (const std::string_view name : kFastestFirst) {
      const bool runs_there = name != (place == "cpu" ? "tensorrt" : "native");
      if (runs_there && (backend == "auto" || backend == name)) pairs.emplace_back(name, place);
    }
  }
  if (pairs.empty()) {
    fail(ZSTGAN_UNAVAILABLE, "The ", backend, " backend runs on ", device == "cpu" ? "a GPU" : "the CPU",
         ", not on ", device, ".");
  }
  return pairs;
}

}  // namespace zstgan::runtime
