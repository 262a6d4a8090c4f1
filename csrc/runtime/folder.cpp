#include "runtime/folder.h"

#include <algorithm>

#include "runtime/failure.h"
#include "runtime/json.h"
#include "segment/segmenter.h"

namespace zstgan::runtime {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int kManifestFormat = 3;

Export parse_export(const std::string& name, const json& record) {
  Export result{name, record.at("format"), record.at("precision"), record.at("status") == "checked", {}};
  if (const json& engine = record.at("engine"); !engine.is_null()) {
    result.engine = {engine.at("runtime"), engine.at("version"), engine.at("gpu"),
                     read_extent(engine, "max_batch"), read_extent(engine, "max_size")};
  }
  return result;
}

void parse_manifest(const json& manifest, Folder& folder) {
  if (const int version = read_extent(manifest, "format_version"); version > kManifestFormat) {
    fail(ZSTGAN_BAD_FILE, folder.path.string(), " has format ", version, ", but this libzstgan reads up to ",
         kManifestFormat, ". Upgrade.");
  }
  static_cast<ModelSpec&>(folder) = read_spec(manifest);
  for (const auto& [role, stored] : manifest.at("files").items()) {
    const fs::path relative = stored.at("path").get<std::string>();
    if (relative.is_absolute() || std::count(relative.begin(), relative.end(), "..") > 0) {
      throw std::out_of_range(relative.string() + " lies outside the folder");
    }
    folder.files[role] = {folder.path / relative, stored.at("sha256")};
  }
  if (!manifest.contains("exports")) return;
  for (const auto& [name, record] : manifest.at("exports").items()) {
    folder.exports.push_back(parse_export(name, record));
  }
}

}  // namespace

Folder::Folder(const fs::path& folder) : path(fs::current_path() / folder) {
  const fs::path manifest = path / "manifest.json";
  if (std::error_code ignored; !fs::is_regular_file(manifest, ignored)) {
    fail(ZSTGAN_BAD_FILE, folder.string(), " is not a model folder: it has no manifest.json.");
  }
  try {
    parse_manifest(read_json(manifest), *this);
  } catch (const Failure&) {
    throw;
  } catch (const std::exception& error) {
    fail(ZSTGAN_BAD_FILE, manifest.string(), " is damaged: ", error.what());
  }
}

int Folder::longest_side() const { return finds_subjects() ? subjects::kLongestScan * size : size; }

const StoredFile& Folder::file(const std::string& role) const {
  if (!files.contains(role))
    fail(ZSTGAN_BAD_FILE, "The manifest of ", path.string(), " lists no ", role, ".");
  return files.at(role);
}

std::string Folder::read(const std::string& role) const {
  const StoredFile& stored = file(role);
  if (std::error_code ignored; !fs::is_regular_file(stored.path, ignored)) {
    fail(ZSTGAN_BAD_FILE, stored.path.string(), " is missing. Copy the whole model folder again.");
  }
  std::string content = read_file(stored.path);
  if (sha256(content) != stored.sha256) {
    fail(ZSTGAN_BAD_FILE, stored.path.string(),
         " is damaged or from another model: its checksum is not the manifest's.");
  }
  return content;
}

Tensors Folder::read_tensors(const std::string& role) const {
  return parse_safetensors(read(role), file(role).path.string());
}

std::vector<Export> Folder::exports_in(std::string_view format, bool on_gpu) const {
  std::vector<Export> found = exports;
  std::erase_if(found, [&](const Export& other) { return other.format != format; });
  std::ranges::stable_partition(found,
                                [&](const Export& one) { return (one.precision == "fp16") == on_gpu; });
  return found;
}

Export Folder::best_export(std::string_view format, bool on_gpu) const {
  const std::vector<Export> found = exports_in(format, on_gpu);
  if (found.empty()) {
    fail(ZSTGAN_UNAVAILABLE, path.string(), " has no ", format, " graphs. Run `zstgan-cli export --", format,
         "` and use its folder.");
  }
  return found.front();
}

}  // namespace zstgan::runtime
