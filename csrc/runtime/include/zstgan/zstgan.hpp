// libzstgan for C++17: the objects of zstgan.h with owners, and its errors as zstgan::Error. That header has
// the details. Calls on one Model take turns; a Style never changes, and its copies are cheap.
//
//   zstgan::Model model("exports/flowers");
//   const zstgan::Style style = model.style_from_class("sunflower");
//   model.translate(style, {{pixels, width, height, 0}}, {{result_pixels, width, height, 0}});
#pragma once

#include <zstgan/zstgan.h>

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace zstgan {

using Canvas = zstgan_canvas;
using Options = zstgan_options;
using Picture = zstgan_picture;

class Error : public std::runtime_error {
 public:
  Error(zstgan_status status, const std::string& cause) : std::runtime_error(cause), status_(status) {}
  zstgan_status status() const { return status_; }

 private:
  zstgan_status status_;
};

namespace detail {

inline void check(zstgan_status status) {
  if (status != ZSTGAN_OK) throw Error(status, zstgan_last_error());
}

// Calls a function of the C interface whose last parameter receives a new object.
template <class Object, class Function, class... Arguments>
Object* make(Function function, Arguments... arguments) {
  Object* object = nullptr;
  check(function(arguments..., &object));
  return object;
}

}  // namespace detail

class Style {
 public:
  // Takes ownership.
  explicit Style(zstgan_style* style) : style_(style, zstgan_style_free) {}

  // The weighted mean of the styles.
  static Style blend(const std::vector<std::pair<Style, float>>& parts) {
    std::vector<const zstgan_style*> styles;
    std::vector<float> weights;
    for (const auto& [style, weight] : parts) {
      styles.push_back(style.get());
      weights.push_back(weight);
    }
    return Style(detail::make<zstgan_style>(zstgan_style_blend, styles.data(), weights.data(), parts.size()));
  }

  std::vector<float> values() const {
    const float* first = nullptr;
    const size_t count = zstgan_style_values(get(), &first);
    return {first, first + count};
  }

  const zstgan_style* get() const { return style_.get(); }

 private:
  std::shared_ptr<zstgan_style> style_;
};

class Model {
 public:
  explicit Model(const std::filesystem::path& folder, const Options& options = {})
      : model_(detail::make<zstgan_model>(zstgan_model_open, folder.c_str(), &options), zstgan_model_free) {}

  const zstgan_model_info& info() const { return *zstgan_model_describe(get()); }

  Style style_from_pictures(const std::vector<Picture>& pictures) {
    return make_style(zstgan_style_from_pictures, pictures.data(), pictures.size());
  }
  Style style_from_class(const std::string& name) {
    return make_style(zstgan_style_from_class, name.c_str());
  }
  Style style_from_file(const std::filesystem::path& file) {
    return make_style(zstgan_style_from_file, file.c_str());
  }
  Style style_from_description(const std::vector<float>& description) {
    return make_style(zstgan_style_from_description, description.data(), description.size());
  }

  void translate(const Style& style, const std::vector<Picture>& pictures,
                 const std::vector<Canvas>& results) {
    if (pictures.size() != results.size()) throw Error(ZSTGAN_BAD_ARGUMENT, "Each picture needs one result.");
    detail::check(zstgan_translate(get(), style.get(), pictures.data(), results.data(), pictures.size()));
  }

  void translate_on_device(const Style& style, const float* pictures, float* results, int count, int height,
                           int width, void* stream) {
    detail::check(
        zstgan_translate_on_device(get(), style.get(), pictures, results, count, height, width, stream));
  }

  zstgan_model* get() const { return model_.get(); }

 private:
  template <class Function, class... Arguments>
  Style make_style(Function function, Arguments... arguments) {
    return Style(detail::make<zstgan_style>(function, get(), arguments...));
  }

  std::unique_ptr<zstgan_model, void (*)(zstgan_model*)> model_;
};

}  // namespace zstgan
