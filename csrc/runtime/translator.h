// An open model: makes styles, and brings pictures to its backend and back.
#pragma once

#include <zstgan/zstgan.h>

#include <mutex>

#include "runtime/backend.h"

namespace zstgan::runtime {

struct Style {
  std::vector<float> values;
  std::string space;  // names the style encoders that it came from
};

Style blend(std::span<const Style* const> styles, std::span<const float> weights);

class Translator {
 public:
  Translator(const std::filesystem::path& folder, const zstgan_options& options);

  const zstgan_model_info& info() const { return info_; }

  Style style_from_pictures(std::span<const zstgan_picture> pictures);
  Style style_from_class(std::string_view name) const;
  Style style_from_file(const std::filesystem::path& file) const;
  Style style_from_description(std::span<const float> description);

  void translate(const Style& style, std::span<const zstgan_picture> pictures,
                 std::span<const zstgan_canvas> results);
  void translate_on_device(const Style& style, const DeviceBatch& batch);

 private:
  Style make_style(std::vector<float> values) const;
  void check_style(const Style& style) const;

  const Folder folder_;
  const Settings settings_;
  const Tensor class_styles_;
  const RunningBackend running_;
  const std::string precision_;
  std::vector<const char*> class_names_;
  zstgan_model_info info_;
  std::mutex turn_;
};

}  // namespace zstgan::runtime
