// The C interface: checks pointers, and turns exceptions into statuses.
#include <zstgan/zstgan.h>

#include <cstdio>

#include "runtime/failure.h"
#include "runtime/style_files.h"
#include "runtime/translator.h"

using zstgan::runtime::fail;
using zstgan::runtime::Failure;
using zstgan::runtime::Style;
using zstgan::runtime::Translator;

struct zstgan_model : Translator {
  using Translator::Translator;
};

struct zstgan_style : Style {};

struct zstgan_subjects : zstgan::runtime::Subjects {};

struct zstgan_stream : zstgan::runtime::Stream {
  zstgan_model* model;
};

namespace {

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

zstgan_where given_or_anywhere(const zstgan_where* where) {
  if (where) given(where->boxes, where->box_count, "where->boxes");
  return where ? *where : zstgan_where{};
}

template <class Make>
zstgan_status new_style(zstgan_style** style, Make make) {
  return guarded([&] {
    *given(style, "style") = nullptr;
    *style = new zstgan_style{make()};
  });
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
  return model ? &model->info() : nullptr;
}

zstgan_status zstgan_style_from_pictures(zstgan_model* model, const zstgan_picture* images, size_t count,
                                         zstgan_style** style) {
  return new_style(
      style, [&] { return given(model, "model")->style_from_pictures(given(images, count, "images")); });
}

zstgan_status zstgan_style_from_class(zstgan_model* model, const char* name, zstgan_style** style) {
  return new_style(style, [&] { return given(model, "model")->style_from_class(given(name, "name")); });
}

zstgan_status zstgan_style_from_text(zstgan_model* model, const char* sentence, zstgan_style** style) {
  return new_style(style,
                   [&] { return given(model, "model")->style_from_text(given(sentence, "sentence")); });
}

zstgan_status zstgan_style_from_class_and_text(zstgan_model* model, const char* name, const char* sentence,
                                               zstgan_style** style) {
  return new_style(style, [&] {
    return given(model, "model")->style_from_text(given(sentence, "sentence"), given(name, "name"));
  });
}

zstgan_status zstgan_style_from_file(zstgan_model* model, const char* path, zstgan_style** style) {
  return new_style(style, [&] { return given(model, "model")->style_from_file(given(path, "path")); });
}

zstgan_status zstgan_style_from_description(zstgan_model* model, const float* description, size_t count,
                                            zstgan_style** style) {
  return new_style(style, [&] {
    return given(model, "model")->style_from_description(given(description, count, "description"));
  });
}

zstgan_status zstgan_style_blend(const zstgan_style* const* styles, const float* weights, size_t count,
                                 zstgan_style** style) {
  return new_style(style, [&] {
    std::vector<const Style*> parts;
    for (const zstgan_style* part : given(styles, count, "styles")) parts.push_back(given(part, "styles[i]"));
    return zstgan::runtime::blend(parts, given(weights, count, "weights"));
  });
}

zstgan_status zstgan_style_save(const zstgan_style* style, const char* path, const char* label) {
  return guarded([&] {
    given(style, "style");
    zstgan::runtime::write_style_file(given(path, "path"),
                                      {style->values, style->space, given(label, "label")});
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
    given(model, "model")
        ->translate(*given(style, "style"), given(images, count, "images"), given(results, count, "results"));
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
    *subjects =
        new zstgan_subjects{given(model, "model")->find(*given(image, "image"), given_or_anywhere(where))};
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
    given(model, "model")
        ->translate_subjects(*given(style, "style"), *given(image, "image"), *given(subjects, "subjects"),
                             keep, *given(result, "result"));
  });
}

zstgan_status zstgan_draw_mask(zstgan_model* model, const zstgan_picture* image,
                               const zstgan_subjects* subjects, const zstgan_mask_canvas* mask) {
  return guarded([&] {
    given(model, "model")
        ->draw_mask(*given(image, "image"), *given(subjects, "subjects"), *given(mask, "mask"));
  });
}

zstgan_status zstgan_style_from_subjects(zstgan_model* model, const zstgan_subjects* subjects,
                                         zstgan_style** style) {
  return new_style(style,
                   [&] { return given(model, "model")->style_from_subjects(*given(subjects, "subjects")); });
}

zstgan_status zstgan_stream_open(zstgan_model* model, const zstgan_where* where, zstgan_stream** stream) {
  return guarded([&] {
    *given(stream, "stream") = nullptr;
    *stream = new zstgan_stream{given(model, "model")->open_stream(given_or_anywhere(where)), model};
  });
}

zstgan_status zstgan_stream_translate(zstgan_stream* stream, const zstgan_style* style,
                                      const zstgan_picture* frame, float keep, const zstgan_canvas* result) {
  return guarded([&] {
    given(stream, "stream")
        ->model->translate_next(*stream, *given(style, "style"), *given(frame, "frame"), keep,
                                *given(result, "result"));
  });
}

size_t zstgan_stream_subjects(const zstgan_stream* stream, const zstgan_subject** list) {
  if (list) *list = stream ? stream->listed.data() : nullptr;
  return stream ? stream->listed.size() : 0;
}

void zstgan_stream_free(zstgan_stream* stream) { delete stream; }
