// libzstgan for C++17: the objects of zstgan.h with owners, and its errors as zstgan::Error. That header has
// the details. Threads may share a Model; a Style or Subjects never changes, and copies are cheap.
//
//   zstgan::Model model("exports/flowers");
//   const zstgan::Style style = model.style_from_class("sunflower");
//   model.translate(style, {{pixels, width, height, 0}}, {{result_pixels, width, height, 0}});
#pragma once

#include <zstgan/zstgan.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace zstgan {

using Box = zstgan_box;
using Canvas = zstgan_canvas;
using Mask = zstgan_mask;
using MaskCanvas = zstgan_mask_canvas;
using Options = zstgan_options;
using Picture = zstgan_picture;
using Subject = zstgan_subject;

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

  Style with_keep(float keep) const {
    return Style(detail::make<zstgan_style>(zstgan_style_with_keep, get(), keep));
  }
  Style with_strength(float strength) const {
    return Style(detail::make<zstgan_style>(zstgan_style_with_strength, get(), strength));
  }
  std::string summary() const { return zstgan_style_summary(get()); }
  float keep() const { return zstgan_style_keep(get()); }

  void save(const std::filesystem::path& file, const std::string& label) const {
    detail::check(zstgan_style_save(get(), file.c_str(), label.c_str()));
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

// Give at most one of the three.
struct Where {
  std::vector<Box> boxes;
  std::optional<Mask> mask;
  bool whole = false;
  std::vector<zstgan_point> points{};

  // It points into this.
  zstgan_where get() const {
    return {boxes.data(), boxes.size(), mask ? &*mask : nullptr, whole, points.data(), points.size()};
  }
};

// What was found in one image.
class Subjects {
 public:
  // Takes ownership.
  explicit Subjects(zstgan_subjects* subjects) : subjects_(subjects, zstgan_subjects_free) {}

  std::vector<Subject> list() const {
    const Subject* first = nullptr;
    const size_t count = zstgan_subjects_list(get(), &first);
    return {first, first + count};
  }

  const zstgan_subjects* get() const { return subjects_.get(); }

 private:
  std::shared_ptr<zstgan_subjects> subjects_;
};

class Model {
 public:
  explicit Model(const std::filesystem::path& folder, const Options& options = {})
      : model_(detail::make<zstgan_model>(zstgan_model_open, folder.c_str(), &options), zstgan_model_free) {}

  const zstgan_model_info& info() const { return *zstgan_model_describe(get()); }

  Style style_from_pictures(const std::vector<Picture>& images) {
    return make_style(zstgan_style_from_pictures, images.data(), images.size());
  }
  Style style_from_class(const std::string& name) {
    return make_style(zstgan_style_from_class, name.c_str());
  }
  Style style_from_text(const std::string& sentence) {
    return make_style(zstgan_style_from_text, sentence.c_str());
  }
  Style style_from_class_and_text(const std::string& name, const std::string& sentence) {
    return make_style(zstgan_style_from_class_and_text, name.c_str(), sentence.c_str());
  }
  Style style_from_file(const std::filesystem::path& file) {
    return make_style(zstgan_style_from_file, file.c_str());
  }
  Style style_from_description(const std::vector<float>& description) {
    return make_style(zstgan_style_from_description, description.data(), description.size());
  }
  Style style_from_subjects(const Subjects& subjects) {
    return make_style(zstgan_style_from_subjects, subjects.get());
  }

  // With a seed, one of the many looks that fit.
  Style style_from_text(const std::string& sentence, uint64_t seed) {
    return make_style(zstgan_style_sample_text, nullptr, sentence.c_str(), seed);
  }
  Style style_from_class_and_text(const std::string& name, const std::string& sentence, uint64_t seed) {
    return make_style(zstgan_style_sample_text, name.c_str(), sentence.c_str(), seed);
  }
  Style style_from_description(const std::vector<float>& description, uint64_t seed) {
    return make_style(zstgan_style_sample_description, description.data(), description.size(), seed);
  }
  Style vary(const Style& style, uint64_t seed) { return make_style(zstgan_style_vary, style.get(), seed); }

  // An Error with ZSTGAN_NO_SUBJECT is thrown only when every result has been written.
  void translate(const Style& style, const std::vector<Picture>& images, const std::vector<Canvas>& results) {
    if (images.size() != results.size()) throw Error(ZSTGAN_BAD_ARGUMENT, "Each image needs one result.");
    detail::check(zstgan_translate(get(), style.get(), images.data(), results.data(), images.size()));
  }

  void translate_on_device(const Style& style, const float* images, float* results, int count, int height,
                           int width, void* stream) {
    detail::check(
        zstgan_translate_on_device(get(), style.get(), images, results, count, height, width, stream));
  }

  // A copy of the style that redraws only these parts.
  Style with_parts(const Style& style, const std::vector<const char*>& names) {
    return Style(
        detail::make<zstgan_style>(zstgan_style_with_parts, get(), style.get(), names.data(), names.size()));
  }

  Subjects find(const Picture& image, const Where& where = {}) {
    const zstgan_where places = where.get();
    return Subjects(detail::make<zstgan_subjects>(zstgan_find, get(), &image, &places));
  }

  void translate_subjects(const Style& style, const Picture& image, const Subjects& subjects,
                          const Canvas& result, std::optional<float> keep = {}) {
    detail::check(zstgan_translate_subjects(get(), style.get(), &image, subjects.get(),
                                            keep.value_or(style.keep()), &result));
  }

  void draw_mask(const Picture& image, const Subjects& subjects, const MaskCanvas& mask) {
    detail::check(zstgan_draw_mask(get(), &image, subjects.get(), &mask));
  }

  zstgan_model* get() const { return model_.get(); }

 private:
  template <class Function, class... Arguments>
  Style make_style(Function function, Arguments... arguments) {
    return Style(detail::make<zstgan_style>(function, get(), arguments...));
  }

  std::unique_ptr<zstgan_model, void (*)(zstgan_model*)> model_;
};

// The frames of one clip or camera, in order. The model must outlive it.
class Stream {
 public:
  explicit Stream(Model& model, const Where& where = {})
      : stream_(open(model, where.get()), zstgan_stream_free) {}

  void translate(const Style& style, const Picture& frame, const Canvas& result,
                 std::optional<float> keep = {}) {
    detail::check(zstgan_stream_translate(get(), style.get(), &frame, keep.value_or(style.keep()), &result));
  }

  // In the last frame.
  std::vector<Subject> subjects() const {
    const Subject* first = nullptr;
    const size_t count = zstgan_stream_subjects(get(), &first);
    return {first, first + count};
  }

  zstgan_stream* get() const { return stream_.get(); }

 private:
  static zstgan_stream* open(Model& model, const zstgan_where& where) {
    return detail::make<zstgan_stream>(zstgan_stream_open, model.get(), &where);
  }

  std::unique_ptr<zstgan_stream, void (*)(zstgan_stream*)> stream_;
};

}  // namespace zstgan
