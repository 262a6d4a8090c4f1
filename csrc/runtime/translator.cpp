#include "runtime/translator.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "composite/composite.h"
#include "ops/cpu/image/framing.h"
#include "runtime/failure.h"
#include "runtime/from_weights.h"
#include "runtime/style_files.h"
#include "runtime/unicode.h"
#include "style/blend.h"
#include "style/edit.h"

namespace zstgan::runtime {
namespace {

constexpr char kNoSubject[] = "The model finds no subject in the image, so nothing is redrawn.";

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

int option(const char* name, int value, int least, int most, int fallback) {
  if (value != 0 && (value < least || value > most)) {
    fail(ZSTGAN_BAD_ARGUMENT, "The option ", name, " must be from ", least, " to ", most, ", not ", value,
         ".");
  }
  return value == 0 ? fallback : value;
}

Settings with_defaults(const zstgan_options& options, const Folder& folder) {
  if (folder.finds_subjects() && options.size != 0 && options.size != folder.size) {
    fail(ZSTGAN_BAD_ARGUMENT, "This model redraws each subject at ", folder.size,
         " px, whatever the photo's size. Leave the option size at 0.");
  }
  return {
      .backend = options.backend ? options.backend : "auto",
      .device = options.device ? options.device : "auto",
      .threads = option("threads", options.threads, 1, 1024, usable_cores()),
      .size = option("size", options.size, 32, 2048, folder.size),
      .batch_size = option("batch_size", options.batch_size, 1, 1024, 8),
      .max_size = option("max_size", options.max_size, folder.longest_side(), 4096, 0),
  };
}

Tensor read_class_styles(const Folder& folder) {
  Tensor styles = folder.read_tensors("styles")["styles"];
  if (styles.shape != Shape{std::ssize(folder.classes), folder.style_size}) {
    fail(ZSTGAN_BAD_FILE, "The stored styles of ", folder.path.string(), " do not match its manifest.");
  }
  return styles;
}

// From the JSON file that plays `role`, if the model has one.
template <class Record>
Record read_optional(const Folder& folder, const std::string& role) try {
  return folder.files.contains(role) ? Record(nlohmann::json::parse(folder.read(role))) : Record();
} catch (const nlohmann::json::exception& error) {
  fail(ZSTGAN_BAD_FILE, folder.file(role).path.string(), " is damaged: ", error.what());
}

bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

template <int Channels = 3, class Picture>
auto view(const Picture& image) {
  cpu::check_image_size({image.width, image.height});
  const std::size_t dense = std::size_t{Channels} * image.width;
  if (!image.pixels) fail(ZSTGAN_BAD_ARGUMENT, "An image's pixels are null.");
  if (image.row_bytes != 0 && (dense > image.row_bytes || image.row_bytes > INT32_MAX)) {
    fail(ZSTGAN_BAD_ARGUMENT, "An image ", image.width, " wide cannot have rows of ", image.row_bytes,
         " bytes.");
  }
  return cpu::PixelView<std::remove_pointer_t<decltype(image.pixels)>, Channels>{
      image.pixels, {image.width, image.height}, static_cast<std::int64_t>(std::max(image.row_bytes, dense))};
}

void check_result(cpu::ImageSize result, cpu::ImageSize photo, const std::string& name) {
  if (result != photo) {
    fail(ZSTGAN_BAD_ARGUMENT, name, " must have its image's size, ", photo.width, " x ", photo.height, ".");
  }
}

// One image of a batch: writable, unless the batch is constant.
template <class AnyBatch>
auto view(AnyBatch& batch, std::size_t index) {
  auto* pixels = batch.pixels.data() + index * batch.image_bytes();
  return cpu::PixelView<std::remove_pointer_t<decltype(pixels)>, 3>{
      pixels, {batch.width, batch.height}, 3 * batch.width};
}

void check_keep(float keep) {
  if (!(0 <= keep && keep <= 1)) fail(ZSTGAN_BAD_ARGUMENT, "keep must be from 0 to 1, not ", keep, ".");
}

subjects::Where places_of(const zstgan_where& where) {
  subjects::Where places{{}, {}, where.whole != 0};
  if (where.mask) places.mask = view<1>(*where.mask);
  for (const zstgan_box& box : std::span(where.boxes, where.box_count)) {
    places.boxes.push_back({1.0 * box.x, 1.0 * box.y, 1.0 * box.width, 1.0 * box.height});
  }
  return places;
}

std::vector<zstgan_subject> list_of(std::span<const subjects::Subject> found) {
  std::vector<zstgan_subject> listed;
  for (const subjects::Subject& subject : found) {
    const subjects::Box& box = subject.box;
    listed.push_back({{box.left, box.top, box.width(), box.height()}, subject.confidence});
  }
  return listed;
}

}  // namespace

Style blend(std::span<const Style* const> parts, std::span<const float> weights) {
  std::vector<styles::Ingredient> ingredients;
  for (const Style* part : parts) {
    if (part->space != parts.front()->space)
      fail(ZSTGAN_BAD_ARGUMENT, "Styles of different models do not blend.");
    ingredients.push_back({part->values, weights[ingredients.size()]});
  }
  const bool unit_styles = !parts.empty() && parts.front()->unit_styles;
  std::vector<float> mean = styles::blend(ingredients, unit_styles);
  return {std::move(mean), parts.front()->space, unit_styles};
}

Translator::Translator(const std::filesystem::path& folder, const zstgan_options& options)
    : folder_(folder),
      settings_(with_defaults(options, folder_)),
      classes_(folder_.classes, fold),
      reader_(folder_.classes, fold, read_optional<styles::Vocabulary>(folder_, "vocabulary"),
              read_optional<styles::ColourList>(folder_, "text/colours"), folder_.takes_sentences,
              folder_.finds_subjects()),
      class_styles_(read_class_styles(folder_)),
      running_(open_backend(folder_, settings_)),
      precision_(running_.backend->precision()) {
  for (const std::string& name : folder_.classes) class_names_.push_back(name.c_str());
  info_ = {
      .backend = running_.name.c_str(),
      .device = running_.device.c_str(),
      .precision = precision_.c_str(),
      .classes = class_names_.data(),
      .class_count = class_names_.size(),
      .description_size = static_cast<std::size_t>(folder_.description_size),
      .size = settings_.size,
      .stride = folder_.stride,
      .finds_subjects = folder_.finds_subjects(),
      .keep = folder_.keep,
  };
}

Style Translator::style_from_pictures(std::span<const zstgan_picture> images) {
  if (images.empty()) fail(ZSTGAN_BAD_ARGUMENT, "There are no example images to take a style from.");
  const std::scoped_lock turn(turn_);
  std::vector<float> mean(folder_.style_size);
  for (const zstgan_picture& image : images) {
    const Style style = make_style(style_of(view(image), &image - images.data()));
    for (std::size_t index = 0; index < mean.size(); ++index) {
      mean[index] += style.values[index] / static_cast<float>(images.size());
    }
  }
  return make_style(std::move(mean));
}

std::vector<float> Translator::style_of(cpu::Rgb image, std::size_t index) {
  if (folder_.finds_subjects()) {
    const std::vector<subjects::Subject> found = redrawer().find(image, {});
    if (found.empty())
      fail(ZSTGAN_NO_SUBJECT, "The model finds no subject in example ", index, ". Choose another.");
    return redrawer().style_of(found.front());
  }
  Batch square(1, folder_.size, folder_.size);
  cpu::centre_square(image, view(square, 0), settings_.threads);
  return running_.backend->style_of_image(square);
}

std::string Translator::class_called(const std::string& typed) const {
  const std::optional<std::string> name = classes_.find(typed);
  if (!name) {
    fail(ZSTGAN_BAD_ARGUMENT, "The model has no class '", typed, "'. `zstgan-cli info` lists its classes.");
  }
  return *name;
}

Style Translator::style_from_class(const std::string& typed) const {
  const auto index = std::ranges::find(folder_.classes, class_called(typed)) - folder_.classes.begin();
  const auto row = class_styles_.values.begin() + index * folder_.style_size;
  return make_style({row, row + folder_.style_size});
}

Style Translator::style_from_text(const std::string& sentence, const char* typed_class) {
  const styles::Reading reading =
      reader_.read(sentence, typed_class ? std::optional(class_called(typed_class)) : std::nullopt,
                   [&](const std::string& word) { return encode(&SentenceEncoder::pretrained, word); });
  const auto describe = [&](const std::string& words) { return style_from_caption(words).values; };
  std::vector<float> start(folder_.style_size);
  if (reading.name) {
    start = style_from_class(*reading.name).values;
  } else if (!reading.text.empty() || !folder_.finds_subjects()) {
    start = describe(reading.text);
  }
  const auto read_table = [&](const auto& weights) {
    return styles::PartColours(weights, folder_.parts, folder_.part_size);
  };
  const auto table = folder_.finds_subjects() ? from_weights(folder_, read_table) : styles::PartColours();
  return make_style(
      styles::edit(start, reading, reader_.vocabulary(), table, folder_.plan.unit_styles, describe));
}

Style Translator::style_from_caption(const std::string& sentence) {
  return style_from_description(encode(&SentenceEncoder::description, sentence));
}

std::vector<float> Translator::encode(styles::Encode SentenceEncoder::* encoder,
                                      const std::string& sentence) {
  if (!folder_.takes_sentences) {
    fail(ZSTGAN_BAD_ARGUMENT,
         "A sentence needs a model trained with captions, and this one was not. Use images or a class.");
  }
  const std::scoped_lock turn(turn_);
  if (!sentence_encoder_) sentence_encoder_ = open_sentence_encoder(folder_, settings_.threads);
  return (*sentence_encoder_.*encoder)(sentence);
}

Style Translator::style_from_file(const std::filesystem::path& file) const {
  styles::StyleFile stored = read_style_file(file);
  if (stored.space != folder_.style_space || std::ssize(stored.vector) != folder_.style_size) {
    fail(ZSTGAN_BAD_FILE, file.string(), " was made by another model. Make it again with this one.");
  }
  return make_style(std::move(stored.vector));
}

Style Translator::style_from_description(std::span<const float> description) {
  if (folder_.description_size == 0) fail(ZSTGAN_BAD_ARGUMENT, "The model was trained without descriptions.");
  if (std::ssize(description) != folder_.description_size || !all_finite(description)) {
    fail(ZSTGAN_BAD_ARGUMENT, "The model takes descriptions of ", folder_.description_size,
         " values, all finite.");
  }
  const std::scoped_lock turn(turn_);
  return make_style(running_.backend->style_of_description(description));
}

void Translator::translate(const Style& style, std::span<const zstgan_picture> images,
                           std::span<const zstgan_canvas> results) {
  check_style(style);
  std::vector<cpu::Rgb> photos;
  std::vector<cpu::WritableRgb> canvases;
  for (std::size_t index = 0; index < images.size(); ++index) {
    photos.push_back(view(images[index]));
    canvases.push_back(view(results[index]));
    check_result(canvases.back().size, photos.back().size, join("Result ", index));
  }
  const std::scoped_lock turn(turn_);
  if (folder_.finds_subjects()) return redraw_found(style, photos, canvases);
  redraw_frames(style, photos, canvases);
}

void Translator::redraw_found(const Style& style, std::span<const cpu::Rgb> photos,
                              std::span<const cpu::WritableRgb> results) {
  std::string empty;
  for (std::size_t start = 0; start < photos.size(); start += settings_.batch_size) {
    const std::size_t count = std::min<std::size_t>(settings_.batch_size, photos.size() - start);
    const auto found = redrawer().find_in_each(photos.subspan(start, count));
    std::vector<SubjectRedrawer::Job> jobs;
    for (std::size_t slot = 0, index = start; slot < found.size(); ++slot, ++index) {
      jobs.push_back({photos[index], found[slot], results[index]});
      if (found[slot].empty()) empty += join(empty.empty() ? "" : ", ", index);
    }
    redrawer().redraw(jobs, style.values, folder_.keep);
  }
  if (empty.empty()) return;
  fail(ZSTGAN_NO_SUBJECT,
       photos.size() == 1
           ? kNoSubject
           : "The model finds no subject in these images, so their results are copies: " + empty + ".");
}

void Translator::redraw_frames(const Style& style, std::span<const cpu::Rgb> photos,
                               std::span<const cpu::WritableRgb> results) {
  std::map<std::pair<int, int>, std::vector<std::size_t>> by_shape;
  for (std::size_t index = 0; index < photos.size(); ++index) {
    const auto [width, height] = cpu::network_size(photos[index].size, settings_.size, folder_.stride);
    by_shape[{height, width}].push_back(index);
  }
  for (const auto& [shape, indices] : by_shape) {
    for (std::span waiting(indices); !waiting.empty();) {
      const std::size_t count = std::min<std::size_t>(waiting.size(), settings_.batch_size);
      Batch small(static_cast<int>(count), shape.first, shape.second);
      for (std::size_t slot = 0; slot < count; ++slot) {
        cpu::resize(photos[waiting[slot]], view(small, slot), settings_.threads);
      }
      const Batch redrawn = running_.backend->redraw(small, style.values);
      for (std::size_t slot = 0; slot < count; ++slot) {
        cpu::restore(photos[waiting[slot]], view(std::as_const(small), slot), view(redrawn, slot),
                     results[waiting[slot]], settings_.threads);
      }
      waiting = waiting.subspan(count);
    }
  }
}

void Translator::translate_on_device(const Style& style, const DeviceBatch& batch) {
  check_style(style);
  if (folder_.finds_subjects()) {
    fail(ZSTGAN_UNAVAILABLE,
         "Subjects are cut and composited in host memory. Give this model host buffers, or use a model with "
         "no "
         "segmenter.");
  }
  const int stride = folder_.stride;
  if (batch.count < 1 || std::min(batch.height, batch.width) < 2 * stride || batch.height % stride != 0 ||
      batch.width % stride != 0) {
    fail(ZSTGAN_BAD_ARGUMENT,
         "A batch on the device holds one image or more, with sides that are multiples of ", stride, " from ",
         2 * stride, " up.");
  }
  const std::scoped_lock turn(turn_);
  running_.backend->redraw_on_device(batch, style.values);
}

Subjects Translator::find(const zstgan_picture& image, const zstgan_where& where) {
  check_has_segmenter();
  const cpu::Rgb photo = view(image);
  const std::scoped_lock turn(turn_);
  Subjects result{redrawer().find(photo, places_of(where)), {}, photo.size, folder_.style_space};
  result.listed = list_of(result.found);
  return result;
}

Style Translator::style_from_subjects(const Subjects& subjects) {
  check_subjects(subjects, subjects.photo);
  if (subjects.found.empty()) fail(ZSTGAN_NO_SUBJECT, "There is no subject to take a style from.");
  const std::scoped_lock turn(turn_);
  return make_style(redrawer().style_of(subjects.found.front()));
}

void Translator::translate_subjects(const Style& style, const zstgan_picture& image, const Subjects& subjects,
                                    float keep, const zstgan_canvas& result) {
  const SubjectRedrawer::Job job{view(image), subjects.found, view(result)};
  check_style(style);
  check_subjects(subjects, job.photo.size);
  check_result(job.result.size, job.photo.size, "The result");
  check_keep(keep);
  const std::scoped_lock turn(turn_);
  redrawer().redraw({&job, 1}, style.values, keep);
  if (subjects.found.empty()) fail(ZSTGAN_NO_SUBJECT, kNoSubject);
}

void Translator::draw_mask(const zstgan_picture& image, const Subjects& subjects,
                           const zstgan_mask_canvas& mask) const {
  const cpu::Rgb photo = view(image);
  check_subjects(subjects, photo.size);
  check_result(view<1>(mask).size, photo.size, "The mask");
  subjects::draw_mask(photo, subjects.found, view<1>(mask), settings_.threads);
}

Stream Translator::open_stream(const zstgan_where& where) const {
  if (where.mask || where.box_count > 0) check_has_segmenter();
  return {subjects::Tracker(places_of(where)), {}};
}

void Translator::translate_next(Stream& stream, const Style& style, const zstgan_picture& frame, float keep,
                                const zstgan_canvas& result) {
  const cpu::Rgb photo = view(frame);
  const cpu::WritableRgb canvas = view(result);
  check_style(style);
  check_result(canvas.size, photo.size, "The result");
  check_keep(keep);
  const std::scoped_lock turn(turn_);
  if (!folder_.finds_subjects()) return redraw_frames(style, {&photo, 1}, {&canvas, 1});
  stream.listed = list_of(redrawer().redraw_next(stream.tracker, photo, style.values, keep, canvas));
}

void Translator::check_has_segmenter() const {
  if (!folder_.finds_subjects()) {
    fail(ZSTGAN_BAD_ARGUMENT,
         "This model has no segmenter: it redraws whole frames. Use one that has, such as flowers.");
  }
}

void Translator::check_subjects(const Subjects& subjects, cpu::ImageSize photo) const {
  if (subjects.space != folder_.style_space || subjects.photo != photo) {
    fail(ZSTGAN_BAD_ARGUMENT, "Those subjects were found by another model, or in another image.");
  }
}

Style Translator::make_style(std::vector<float> values) const {
  if (std::ssize(values) != folder_.style_size || !all_finite(values)) {
    fail(ZSTGAN_FAILED, "That target gives no style of ", folder_.style_size, " finite values.");
  }
  return {std::move(values), folder_.style_space, folder_.plan.unit_styles};
}

void Translator::check_style(const Style& style) const {
  if (style.space != folder_.style_space || std::ssize(style.values) != folder_.style_size) {
    fail(ZSTGAN_BAD_ARGUMENT, "That style was made by another model. Make it again with this one.");
  }
}

}  // namespace zstgan::runtime
