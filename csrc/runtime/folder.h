// Reads a model folder. zstgan/model/manifest.py defines what its manifest holds.
#pragma once

#include <optional>

#include "runtime/files.h"
#include "runtime/model_spec.h"

namespace zstgan::runtime {

struct EngineRecord {
  std::string runtime;
  std::string version;
  std::string gpu;
  int max_batch;
  int max_size;
};

// The graphs in one format and precision.
struct Export {
  std::string name;
  std::string format;
  std::string precision;
  bool checked;
  std::optional<EngineRecord> engine;

  std::string role(const std::string& graph) const { return name + "/" + graph; }
};

struct StoredFile {
  std::filesystem::path path;
  std::string sha256;
};

struct Folder : ModelSpec {
  explicit Folder(const std::filesystem::path& folder);

  // That the networks must take, whatever the photo.
  int longest_side() const;

  const StoredFile& file(const std::string& role) const;
  // The content of the file that plays `role`, checked against its checksum.
  std::string read(const std::string& role) const;
  Tensors read_tensors(const std::string& role) const;

  // Those in `format`, fastest first: fp32 on a CPU and fp16 on a GPU.
  std::vector<Export> exports_in(std::string_view format, bool on_gpu) const;
  // The first of those. Throws if there is none.
  Export best_export(std::string_view format, bool on_gpu) const;

  std::filesystem::path path;  // absolute, since some files are read long after opening
  std::map<std::string, StoredFile> files;
  std::vector<Export> exports;
};

}  // namespace zstgan::runtime
