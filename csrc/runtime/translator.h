// An open model: makes styles, and brings images to its backend and back.
#pragma once

#include <zstgan/zstgan.h>

#include <mutex>

#include "runtime/backend.h"
#include "runtime/sentence_encoder.h"
#include "runtime/subject_redrawer.h"
#include "style/reader.h"

namespace zstgan::runtime {

struct Style {
  std::vector<float> values;
  std::string space;  // names the style encoders that it came from
  bool unit_styles;   // whether its model's generator ignores its length
};

Style blend(std::span<const Style* const> parts, std::span<const float> weights);

// What was found in one image.
struct Subjects {
  std::vector<subjects::Subject> found;
  std::vector<zstgan_subject> listed;
  cpu::ImageSize photo;
  std::string space;  // of the model that found them
};

// What is kept between the frames of one clip or camera.
struct Stream {
  subjects::Tracker tracker;
  std::vector<zstgan_subject> listed;  // in the last frame
};

class Translator {
 public:
  Translator(const std::filesystem::path& folder, const zstgan_options& options);

  const zstgan_model_info& info() const { return info_; }

  Style style_from_pictures(std::span<const zstgan_picture> images);
  Style style_from_class(const std::string& typed) const;
  Style style_from_text(const std::string& sentence, const char* typed_class = nullptr);
  Style style_from_file(const std::filesystem::path& file) const;
  Style style_from_description(std::span<const float> description);

  void translate(const Style& style, std::span<const zstgan_picture> images,
                 std::span<const zstgan_canvas> results);
  void translate_on_device(const Style& style, const DeviceBatch& batch);

  Subjects find(const zstgan_picture& image, const zstgan_where& where);
  Style style_from_subjects(const Subjects& subjects);
  void translate_subjects(const Style& style, const zstgan_picture& image, const Subjects& subjects,
                          float keep, const zstgan_canvas& result);
  void draw_mask(const zstgan_picture& image, const Subjects& subjects, const zstgan_mask_canvas& mask) const;

  Stream open_stream(const zstgan_where& where) const;
  void translate_next(Stream& stream, const Style& style, const zstgan_picture& frame, float keep,
                      const zstgan_canvas& result);

 private:
  std::string class_called(const std::string& typed) const;
  Style style_from_caption(const std::string& sentence);
  std::vector<float> encode(styles::Encode SentenceEncoder::* encoder, const std::string& sentence);
  std::vector<float> style_of(cpu::Rgb image, std::size_t index);
  void redraw_frames(const Style& style, std::span<const cpu::Rgb> photos,
                     std::span<const cpu::WritableRgb> results);
  void redraw_found(const Style& style, std::span<const cpu::Rgb> photos,
                    std::span<const cpu::WritableRgb> results);
  SubjectRedrawer redrawer() const { return {folder_, settings_, *running_.backend}; }
  void check_has_segmenter() const;
  void check_subjects(const Subjects& subjects, cpu::ImageSize photo) const;
  Style make_style(std::vector<float> values) const;
  void check_style(const Style& style) const;

  const Folder folder_;
  const Settings settings_;
  const styles::Names classes_;
  const styles::Reader reader_;
  const Tensor class_styles_;
  const RunningBackend running_;
  const std::string precision_;
  std::vector<const char*> class_names_;
  zstgan_model_info info_;
  std::optional<SentenceEncoder> sentence_encoder_;  // opened on first use
  std::mutex turn_;
};

}  // namespace zstgan::runtime
