// libzstgan's open model: a Translator on a folder that is read in C++, and on the backends of this build.
#pragma once

#include "runtime/graphs.h"
#include "runtime/translator.h"

namespace zstgan::runtime {

struct OpenModel {
  OpenModel(const std::filesystem::path& path, const zstgan_options& options);

  Resources resources() const { return {settings.threads, settings.batch_size}; }
  Scene find(cpu::Rgb photo, const Where& where = {}) {
    return translator.cropper(resources()).find(photo, where, settings.size);
  }
  Style style_from_file(const std::filesystem::path& file);
  Style style_from_images(std::span<const cpu::Rgb> images);
  // Returns the indices of the photos that have no subject.
  std::vector<std::size_t> translate(const Style& style, std::span<const cpu::Rgb> photos,
                                     std::span<const cpu::WritableRgb> results);
  void translate_on_device(const Style& style, const DeviceBatch& batch);

  const Folder folder;
  const Settings settings;
  const std::unique_ptr<GraphBackend> backend;
  Translator translator;
  std::vector<const char*> class_names;
  zstgan_model_info info;
};

}  // namespace zstgan::runtime
