// The C interface: checks pointers, and turns exceptions into statuses.
#include <zstgan/zstgan.h>

#include <cstdio>

#include "runtime/library.h"
#include "runtime/style_files.h"

using namespace zstgan;
using namespace zstgan::runtime;

struct zstgan_model : OpenModel {
  using OpenModel::OpenModel;
};

struct zstgan_style : Style {};

struct zstgan_subjects {
  Scene scene;
  std::vector<zstgan_subject> listed;
  std::string space;  // of the model that found them
};

struct zstgan_stream {
  zstgan_model* model;
  Tracker tracker;
  std::vector<zstgan_subject> listed;  // in the last frame
};

namespace {

constexpr char kNoSubject[] = "The model finds no subject in the image, so nothing is redrawn.";

// Fixed in size, so that reporting a lack of memory needs none.
thread_local char last_error[2048];

zstgan_status report(zstgan_status status, const char* cause) {
  std::snprintf(last_error, sizeof last_error, "%s", cause);
  return status;
}

template <class Work>
zstgan_status guarded(Work work) {
  try {
    work();
    return ZSTGAN_OK;
  } catch (const Failure& failure) {
    return report(failure.status, failure.what());
  } catch (const std::invalid_argument& error) {
    return report(ZSTGAN_BAD_ARGUMENT, error.what());
  } catch (const std::bad_alloc&) {
    return report(ZSTGAN_FAILED, "There is not enough memory.");
  } catch (const std::exception& error) {
    return report(ZSTGAN_FAILED, error.what());
  }
}

template <class T>
T* given(T* pointer, const char* name) {
  if (!pointer) fail(ZSTGAN_BAD_ARGUMENT, "The argument '", name, "' is null.");
  return pointer;
}

template <class T>
std::span<T> given(T* first, size_t count, const char* name) {
  return {count == 0 ? first : given(first, name), count};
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

template <int Channels = 3, class Canvas>
auto canvas_for(cpu::Rgb photo, const Canvas* canvas, const char* name) {
  const auto pixels = view<Channels>(*given(canvas, name));
  if (pixels.size != photo.size) {
    fail(ZSTGAN_BAD_ARGUMENT, "A ", name, " must have its image's size, ", photo.size.width, " x ",
         photo.size.height, ".");
  }
  return pixels;
}

std::vector<cpu::Rgb> views(const zstgan_picture* images, size_t count) {
  std::vector<cpu::Rgb> all;
  for (const zstgan_picture& image : given(images, count, "images")) all.push_back(view(image));
  return all;
}

Where places_of(const zstgan_where* where) {
  Where places;
  if (!where) return places;
  places.whole = where->whole != 0;
  if (where->mask) places.masks = {view<1>(*where->mask)};
  for (const zstgan_point& point : given(where->points, where->point_count, "where->points")) {
    places.points.push_back({1.0 * point.x, 1.0 * point.y});
  }
  for (const zstgan_box& box : given(where->boxes, where->box_count, "where->boxes")) {
    places.boxes.push_back({1.0 * box.x, 1.0 * box.y, 1.0 * box.width, 1.0 * box.height});
  }
  return places;
}

std::vector<zstgan_subject> list_of(const Scene& scene) {
  std::vector<zstgan_subject> listed;
  for (const auto& subject : scene.subjects()) {
    const auto& box = subject.box;
    listed.push_back({{box.left, box.top, box.width(), box.height()}, subject.confidence});
  }
  return listed;
}

void require_segmenter(const zstgan_model* model) {
  if (!given(model, "model")->info.finds_subjects) {
    fail(ZSTGAN_BAD_ARGUMENT,
         "This model has no segmenter: it redraws whole frames. Use one that has, such as flowers.");
  }
}

const Scene& scene_of(const zstgan_model* model, const zstgan_subjects* found, const cpu::Rgb* photo) {
  if (given(found, "subjects")->space != given(model, "model")->folder.style_space ||
      (photo && found->scene.photo_size() != photo->size)) {
    fail(ZSTGAN_BAD_ARGUMENT, "Those subjects were found by another model, or in another image.");
  }
  return found->scene;
}

Style with_keep(const zstgan_style* style, float keep) {
  check_share("keep", keep);
  Style changed = *given(style, "style");
  changed.keep = keep;
  return changed;
}

StyleMaker& styles_of(zstgan_model* model) { return given(model, "model")->translator.styles(); }

template <class Make>
zstgan_status new_style(zstgan_style** style, Make make) {
  return guarded([&] {
    *given(style, "style") = nullptr;
    *style = new zstgan_style{make()};
  });
}

Style from_text(zstgan_model* model, const char* sentence, const std::optional<std::string>& name,
                Seed seed) {
  return styles_of(model).from_reading(styles_of(model).read(sentence, name), seed);
}

}  // namespace

const char* zstgan_last_error() { return last_error; }

zstgan_status zstgan_model_open(const char* folder, const zstgan_options* options, zstgan_model** model) {
  return guarded([&] {
    *given(model, "model") = nullptr;
    *model = new zstgan_model(given(folder, "folder"), options ? *options : zstgan_options{});
  });
}

void zstgan_model_free(zstgan_model* model) { delete model; }

const zstgan_model_info* zstgan_model_describe(const zstgan_model* model) {
  return model ? &model->info : nullptr;
}

zstgan_status zstgan_style_from_pictures(zstgan_model* model, const zstgan_picture* images, size_t count,
                                         zstgan_style** style) {
  return new_style(style, [&] { return given(model, "model")->style_from_images(views(images, count)); });
}

zstgan_status zstgan_style_from_class(zstgan_model* model, const char* name, zstgan_style** style) {
  return new_style(style, [&] { return styles_of(model).from_class(given(name, "name")); });
}

zstgan_status zstgan_style_from_text(zstgan_model* model, const char* sentence, zstgan_style** style) {
  return new_style(style, [&] { return from_text(model, given(sentence, "sentence"), {}, {}); });
}

zstgan_status zstgan_style_from_class_and_text(zstgan_model* model, const char* name, const char* sentence,
                                               zstgan_style** style) {
  return new_style(style,
                   [&] { return from_text(model, given(sentence, "sentence"), given(name, "name"), {}); });
}

zstgan_status zstgan_style_from_file(zstgan_model* model, const char* path, zstgan_style** style) {
  return new_style(style, [&] { return given(model, "model")->style_from_file(given(path, "path")); });
}

zstgan_status zstgan_style_from_description(zstgan_model* model, const float* description, size_t count,
                                            zstgan_style** style) {
  return new_style(
      style, [&] { return styles_of(model).from_description(given(description, count, "description"), {}); });
}

zstgan_status zstgan_style_sample_text(zstgan_model* model, const char* name, const char* sentence,
                                       uint64_t seed, zstgan_style** style) {
  return new_style(style, [&] {
    const auto typed_class = name ? std::optional<std::string>(name) : std::nullopt;
    return from_text(model, given(sentence, "sentence"), typed_class, seed);
  });
}

zstgan_status zstgan_style_sample_description(zstgan_model* model, const float* description, size_t count,
                                              uint64_t seed, zstgan_style** style) {
  return new_style(style, [&] {
    return styles_of(model).from_description(given(description, count, "description"), seed);
  });
}

zstgan_status zstgan_style_vary(zstgan_model* model, const zstgan_style* original, uint64_t seed,
                                zstgan_style** style) {
  return new_style(style, [&] { return styles_of(model).varied(*given(original, "original"), seed); });
}

zstgan_status zstgan_style_with_keep(const zstgan_style* original, float keep, zstgan_style** style) {
  return new_style(style, [&] { return with_keep(original, keep); });
}

zstgan_status zstgan_style_with_strength(const zstgan_style* original, float strength, zstgan_style** style) {
  return new_style(style, [&] {
    check_share("The strength", strength);
    Style changed = *given(original, "original");
    changed.strength = strength;
    return changed;
  });
}

const char* zstgan_style_summary(const zstgan_style* style) { return style ? style->summary.c_str() : ""; }

zstgan_status zstgan_style_with_parts(zstgan_model* model, const zstgan_style* original,
                                      const char* const* names, size_t count, zstgan_style** style) {
  return new_style(style, [&] {
    require_segmenter(model);
    std::vector<std::string> parts;
    for (const char* name : given(names, count, "names")) parts.emplace_back(given(name, "names[i]"));
    return styles_of(model).with_parts(*given(original, "original"), parts);
  });
}

float zstgan_style_keep(const zstgan_style* style) {
  return style ? static_cast<float>(style->effective_keep()) : 0;
}

zstgan_status zstgan_style_blend(const zstgan_style* const* styles, const float* weights, size_t count,
                                 zstgan_style** style) {
  return new_style(style, [&] {
    std::vector<const Style*> parts;
    for (const zstgan_style* part : given(styles, count, "styles")) parts.push_back(given(part, "styles[i]"));
    const std::span shares = given(weights, count, "weights");
    return blend(parts, std::vector<double>(shares.begin(), shares.end()));
  });
}

zstgan_status zstgan_style_save(const zstgan_style* style, const char* path, const char* label) {
  return guarded([&] {
    given(style, "style");
    write_style_file(given(path, "path"),
                     {style->values, style->space.name, given(label, "label"), style->keep});
  });
}

size_t zstgan_style_values(const zstgan_style* style, const float** values) {
  if (values) *values = style ? style->values.data() : nullptr;
  return style ? style->values.size() : 0;
}

void zstgan_style_free(zstgan_style* style) { delete style; }

zstgan_status zstgan_translate(zstgan_model* model, const zstgan_style* style, const zstgan_picture* images,
                               const zstgan_canvas* results, size_t count) {
  return guarded([&] {
    const std::vector<cpu::Rgb> photos = views(images, count);
    std::vector<cpu::WritableRgb> canvases;
    for (const zstgan_canvas& result : given(results, count, "results")) {
      canvases.push_back(canvas_for(photos[canvases.size()], &result, "result"));
    }
    std::string empty;
    for (const size_t index : given(model, "model")->translate(*given(style, "style"), photos, canvases)) {
      empty += join(empty.empty() ? "" : ", ", index);
    }
    if (empty.empty()) return;
    if (count == 1) fail(ZSTGAN_NO_SUBJECT, kNoSubject);
    fail(ZSTGAN_NO_SUBJECT,
         "The model finds no subject in these images, so their results are copies: ", empty, ".");
  });
}

zstgan_status zstgan_translate_on_device(zstgan_model* model, const zstgan_style* style, const float* images,
                                         float* results, int count, int height, int width, void* stream) {
  return guarded([&] {
    given(model, "model")
        ->translate_on_device(*given(style, "style"), {given(images, "images"), given(results, "results"),
                                                       count, height, width, stream});
  });
}

zstgan_status zstgan_find(zstgan_model* model, const zstgan_picture* image, const zstgan_where* where,
                          zstgan_subjects** subjects) {
  return guarded([&] {
    *given(subjects, "subjects") = nullptr;
    require_segmenter(model);
    Scene scene = model->find(view(*given(image, "image")), places_of(where));
    std::vector<zstgan_subject> listed = list_of(scene);
    *subjects = new zstgan_subjects{std::move(scene), std::move(listed), model->folder.style_space};
  });
}

size_t zstgan_subjects_list(const zstgan_subjects* subjects, const zstgan_subject** list) {
  if (list) *list = subjects ? subjects->listed.data() : nullptr;
  return subjects ? subjects->listed.size() : 0;
}

void zstgan_subjects_free(zstgan_subjects* subjects) { delete subjects; }

zstgan_status zstgan_translate_subjects(zstgan_model* model, const zstgan_style* style,
                                        const zstgan_picture* image, const zstgan_subjects* subjects,
                                        float keep, const zstgan_canvas* result) {
  return guarded([&] {
    const cpu::Rgb photo = view(*given(image, "image"));
    const Scene& scene = scene_of(model, subjects, &photo);
    const cpu::WritableRgb canvas = canvas_for(photo, result, "result");
    const Style target = with_keep(style, keep);
    const Translator::Job job{&scene, &target};
    const std::vector<Redrawn> redrawn = model->translator.redraw({&job, 1}, model->resources());
    scene.composite(photo, redrawn.front(), canvas, model->settings.threads);
    if (scene.crop_count() == 0) fail(ZSTGAN_NO_SUBJECT, kNoSubject);
  });
}

zstgan_status zstgan_draw_mask(zstgan_model* model, const zstgan_picture* image,
                               const zstgan_subjects* subjects, const zstgan_mask_canvas* mask) {
  return guarded([&] {
    const cpu::Rgb photo = view(*given(image, "image"));
    const Scene& scene = scene_of(model, subjects, &photo);
    const cpu::WritableGrey canvas = canvas_for<1>(photo, mask, "mask");
    for (int y = 0; y < canvas.size.height; ++y) std::fill_n(canvas.row(y), canvas.size.width, 0);
    scene.draw_mask(photo, canvas, model->settings.threads);
  });
}

zstgan_status zstgan_style_from_subjects(zstgan_model* model, const zstgan_subjects* subjects,
                                         zstgan_style** style) {
  return new_style(style, [&] {
    const Scene& scene = scene_of(model, subjects, nullptr);
    return model->translator.style_of(scene, model->settings.threads);
  });
}

zstgan_status zstgan_stream_open(zstgan_model* model, const zstgan_where* where, zstgan_stream** stream) {
  return guarded([&] {
    *given(stream, "stream") = nullptr;
    const Where places = places_of(where);
    if (!places.masks.empty() || !places.boxes.empty() || !places.points.empty()) require_segmenter(model);
    *stream = new zstgan_stream{given(model, "model"), Tracker(places), {}};
  });
}

zstgan_status zstgan_stream_translate(zstgan_stream* stream, const zstgan_style* style,
                                      const zstgan_picture* frame, float keep, const zstgan_canvas* result) {
  return guarded([&] {
    zstgan_model& model = *given(stream, "stream")->model;
    const cpu::Rgb photo = view(*given(frame, "frame"));
    stream->listed = list_of(
        model.translator.translate_next(stream->tracker, photo, with_keep(style, keep), model.settings.size,
                                        canvas_for(photo, result, "result"), model.resources()));
  });
}

size_t zstgan_stream_subjects(const zstgan_stream* stream, const zstgan_subject** list) {
  if (list) *list = stream ? stream->listed.data() : nullptr;
  return stream ? stream->listed.size() : 0;
}

void zstgan_stream_free(zstgan_stream* stream) { delete stream; }
