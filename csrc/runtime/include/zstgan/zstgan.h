// libzstgan: redraws images with a folder that `zstgan-cli export` wrote.
//
// Threads: any thread may call any function. A model's networks run one batch at a time, which calls from
// several threads share. Styles and subjects never change and may be shared. Free nothing that is still in
// use.
//
// Errors: a function that can fail returns a status, and zstgan_last_error() then names the cause.
//
//   zstgan_model* model = NULL;
//   zstgan_style* style = NULL;
//   zstgan_picture photo = {pixels, width, height, 0};
//   zstgan_canvas result = {result_pixels, width, height, 0};
//   if (zstgan_model_open("exports/flowers", NULL, &model) ||
//       zstgan_style_from_class(model, "sunflower", &style) ||
//       zstgan_translate(model, style, &photo, &result, 1)) {
//     fprintf(stderr, "%s\n", zstgan_last_error());
//   }
//   zstgan_style_free(style);
//   zstgan_model_free(model);
#ifndef ZSTGAN_ZSTGAN_H_
#define ZSTGAN_ZSTGAN_H_

#include <stddef.h>
#include <stdint.h>

#define ZSTGAN_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum zstgan_status {
  ZSTGAN_OK = 0,
  ZSTGAN_BAD_ARGUMENT,
  ZSTGAN_BAD_FILE,     // missing, damaged, unwritable, of a newer format, or from another model
  ZSTGAN_UNAVAILABLE,  // this build, machine or folder lacks what the backend or device needs
  ZSTGAN_FAILED,       // the backend itself failed, or memory ran out
  ZSTGAN_NO_SUBJECT    // an image has no subject of the model's kind
} zstgan_status;

// Why the calling thread's last failed call failed. Valid until its next failure.
ZSTGAN_API const char* zstgan_last_error(void);

// 8-bit RGB in host memory, top row first. A row_bytes of 0 means 3 * width.
typedef struct zstgan_picture {
  const uint8_t* pixels;
  int width;
  int height;
  size_t row_bytes;
} zstgan_picture;

// The same, for writing.
typedef struct zstgan_canvas {
  uint8_t* pixels;
  int width;
  int height;
  size_t row_bytes;
} zstgan_canvas;

// ---- Models

typedef struct zstgan_model zstgan_model;

// A field that is zero takes its default.
typedef struct zstgan_options {
  const char* backend;  // "auto": the first that runs of "tensorrt", "native", "onnx" and "torchscript"
  const char* device;   // "auto", "cpu", "cuda" or "cuda:N"
  int threads;          // on the CPU; all that the process may use. libtorch keeps its own setting
  int size;             // the short side at which the networks run; the model's training size, and
                        // for a model that finds subjects no other
  int batch_size;       // the most images that go through the networks at once; 8
  int max_size;         // the longest side that TensorRT must take at the networks' scale; what the folder's
                        // engines take, or else 4 times `size`
} zstgan_options;

// `options` may be null.
ZSTGAN_API zstgan_status zstgan_model_open(const char* folder, const zstgan_options* options,
                                           zstgan_model** model);
ZSTGAN_API void zstgan_model_free(zstgan_model* model);

// Everything in it lives as long as the model.
typedef struct zstgan_model_info {
  const char* backend;
  const char* device;
  const char* precision;
  const char* const* classes;  // those with a stored style, unseen ones first
  size_t class_count;
  size_t description_size;  // 0 for a model that was trained without descriptions
  int size;                 // the short side at which the networks run
  int stride;               // of which the networks' heights and widths are multiples
  int finds_subjects;       // 0 for a model that redraws whole frames
  float keep;               // its default, for styles that have none
} zstgan_model_info;

// Null for a null model.
ZSTGAN_API const zstgan_model_info* zstgan_model_describe(const zstgan_model* model);

// ---- Styles. One suits any copy of the model that made it, and no other model.

typedef struct zstgan_style zstgan_style;

// The mean style of the images. A model that finds subjects takes the largest of each, and refuses an
// image that has none with ZSTGAN_NO_SUBJECT.
ZSTGAN_API zstgan_status zstgan_style_from_pictures(zstgan_model* model, const zstgan_picture* images,
                                                    size_t count, zstgan_style** style);
// `name` is UTF-8. Case, the marks between words and a leading number are forgiven, unless two classes then
// fit: "black footed albatross" finds "001.Black_footed_Albatross".
ZSTGAN_API zstgan_status zstgan_style_from_class(zstgan_model* model, const char* name, zstgan_style** style);
// The most typical look for a UTF-8 sentence of up to 128 tokens. It needs the export of a model that was
// trained with captions, and a build with ONNX Runtime and ICU. "A blue sunflower" gives that class in blue,
// and "a sunflower", which needs none of those, the class as it is. A sentence of which it follows nothing,
// such as "not red" or "a car", is refused with ZSTGAN_BAD_ARGUMENT and the reason.
ZSTGAN_API zstgan_status zstgan_style_from_text(zstgan_model* model, const char* sentence,
                                                zstgan_style** style);
// The same with the class named apart: "sunflower" and "blue".
ZSTGAN_API zstgan_status zstgan_style_from_class_and_text(zstgan_model* model, const char* name,
                                                          const char* sentence, zstgan_style** style);
// A file that `zstgan-cli style` or zstgan_style_save wrote.
ZSTGAN_API zstgan_status zstgan_style_from_file(zstgan_model* model, const char* path, zstgan_style** style);
// The most typical look for attribute values or a sentence embedding, as the model was trained on them.
ZSTGAN_API zstgan_status zstgan_style_from_description(zstgan_model* model, const float* description,
                                                       size_t count, zstgan_style** style);
// With a seed, one of the many looks that fit: the same one as with Python's `seed`. `name` may be null.
ZSTGAN_API zstgan_status zstgan_style_sample_text(zstgan_model* model, const char* name, const char* sentence,
                                                  uint64_t seed, zstgan_style** style);
ZSTGAN_API zstgan_status zstgan_style_sample_description(zstgan_model* model, const float* description,
                                                         size_t count, uint64_t seed, zstgan_style** style);
// A look near `original`, for a class or an example.
ZSTGAN_API zstgan_status zstgan_style_vary(zstgan_model* model, const zstgan_style* original, uint64_t seed,
                                           zstgan_style** style);
// A copy with another default for keep, from 0 to 1: how much of a subject's own markings and shading stays.
ZSTGAN_API zstgan_status zstgan_style_with_keep(const zstgan_style* original, float keep,
                                                zstgan_style** style);
// A copy that takes each subject only part of the way from its own look: at 0 the result is the photo, and at
// 1 the target. Files do not store the strength.
ZSTGAN_API zstgan_status zstgan_style_with_strength(const zstgan_style* original, float strength,
                                                    zstgan_style** style);
// For a style from a sentence, one line that says what is drawn and what is not followed. Else empty. It
// lasts as long as the style.
ZSTGAN_API const char* zstgan_style_summary(const zstgan_style* style);
// A copy that redraws only these parts, such as "head", which `zstgan-cli info` lists. Files do not store
// them.
ZSTGAN_API zstgan_status zstgan_style_with_parts(zstgan_model* model, const zstgan_style* original,
                                                 const char* const* names, size_t count,
                                                 zstgan_style** style);
// The style's default for keep, or else its model's. zstgan_translate uses it.
ZSTGAN_API float zstgan_style_keep(const zstgan_style* style);
// The weighted mean, in which a style counts by its weight alone: for a model that ignores a style's length,
// each is first brought to the same. The weights must sum to more than zero.
ZSTGAN_API zstgan_status zstgan_style_blend(const zstgan_style* const* styles, const float* weights,
                                            size_t count, zstgan_style** style);
// Writes a file that Python reads too. Its commands show `label`, which is UTF-8, as the style's name.
ZSTGAN_API zstgan_status zstgan_style_save(const zstgan_style* style, const char* path, const char* label);
// Returns how many values the style has, and points `values` at them.
ZSTGAN_API size_t zstgan_style_values(const zstgan_style* style, const float** values);
ZSTGAN_API void zstgan_style_free(zstgan_style* style);

// ---- Translating

// Images may differ in size. Each result has its image's size, and overlaps no image.
//
// A model that finds subjects redraws those of its kind, and every other pixel stays as it is. If an image
// has none, its result is a copy of it, the other images are done, and the status is ZSTGAN_NO_SUBJECT.
ZSTGAN_API zstgan_status zstgan_translate(zstgan_model* model, const zstgan_style* style,
                                          const zstgan_picture* images, const zstgan_canvas* results,
                                          size_t count);

// On TensorRT only: queues the networks on a cudaStream_t, and returns without waiting for them. Both buffers
// are dense [count, 3, height, width] RGB from -1 to 1 on the model's GPU, aligned as cudaMalloc aligns them.
// Nothing is resized: the sides are multiples of the stride, and the short one is best near the model's size.
// The next call on the model first waits for this one's work. A model that finds subjects refuses it.
ZSTGAN_API zstgan_status zstgan_translate_on_device(zstgan_model* model, const zstgan_style* style,
                                                    const float* images, float* results, int count,
                                                    int height, int width, void* stream);

// ---- Subjects: zstgan_translate in steps, for a model that finds them. Find once, and redraw in any styles.

// In the image's pixels, from its top left corner.
typedef struct zstgan_box {
  int x;
  int y;
  int width;
  int height;
} zstgan_box;

// One byte a pixel, of its image's size, and white where to redraw. A row_bytes of 0 means width.
typedef struct zstgan_mask {
  const uint8_t* pixels;
  int width;
  int height;
  size_t row_bytes;
} zstgan_mask;

// The same, for writing.
typedef struct zstgan_mask_canvas {
  uint8_t* pixels;
  int width;
  int height;
  size_t row_bytes;
} zstgan_mask_canvas;

typedef struct zstgan_point {
  int x;
  int y;
} zstgan_point;

// Give at most one of boxes, mask and whole. With one, the kind of subject is not questioned.
typedef struct zstgan_where {
  const zstgan_box* boxes;  // where to look; the mask inside each is still found
  size_t box_count;
  const zstgan_mask* mask;     // nothing outside it changes
  int whole;                   // the whole frame is one crop
  const zstgan_point* points;  // If any, only the subjects under them count. In a stream, in the first frame
  size_t point_count;
} zstgan_where;

typedef struct zstgan_subject {
  zstgan_box box;
  float confidence;  // from one half up, it is the model's kind
} zstgan_subject;

typedef struct zstgan_subjects zstgan_subjects;

// `where` may be null. To find none is no failure: the list is then empty.
ZSTGAN_API zstgan_status zstgan_find(zstgan_model* model, const zstgan_picture* image,
                                     const zstgan_where* where, zstgan_subjects** subjects);
// Returns how many there are, and points `list` at them. The largest is first.
ZSTGAN_API size_t zstgan_subjects_list(const zstgan_subjects* subjects, const zstgan_subject** list);
ZSTGAN_API void zstgan_subjects_free(zstgan_subjects* subjects);

// `image` is the one that they were found in. `keep` takes the place of the style's own. With no subjects the
// result is a copy, and the status ZSTGAN_NO_SUBJECT.
ZSTGAN_API zstgan_status zstgan_translate_subjects(zstgan_model* model, const zstgan_style* style,
                                                   const zstgan_picture* image,
                                                   const zstgan_subjects* subjects, float keep,
                                                   const zstgan_canvas* result);
// Where zstgan_translate_subjects redraws.
ZSTGAN_API zstgan_status zstgan_draw_mask(zstgan_model* model, const zstgan_picture* image,
                                          const zstgan_subjects* subjects, const zstgan_mask_canvas* mask);
// The style of the largest.
ZSTGAN_API zstgan_status zstgan_style_from_subjects(zstgan_model* model, const zstgan_subjects* subjects,
                                                    zstgan_style** style);

// ---- Streams: the frames of one clip or camera, in order. One thread uses a stream at a time.

typedef struct zstgan_stream zstgan_stream;

// The model must outlive the stream. `where` may be null. It is copied, and stays where it is in the frame.
ZSTGAN_API zstgan_status zstgan_stream_open(zstgan_model* model, const zstgan_where* where,
                                            zstgan_stream** stream);
// Subjects are tracked from the frame before, so that their looks do not flicker. A cut starts afresh, and
// the style may change at any frame. A frame with no subject is copied, and is no failure. A model with no
// segmenter redraws each frame on its own, and does not use `keep`.
ZSTGAN_API zstgan_status zstgan_stream_translate(zstgan_stream* stream, const zstgan_style* style,
                                                 const zstgan_picture* frame, float keep,
                                                 const zstgan_canvas* result);
// As zstgan_subjects_list, for the last frame. The list is valid until the next.
ZSTGAN_API size_t zstgan_stream_subjects(const zstgan_stream* stream, const zstgan_subject** list);
ZSTGAN_API void zstgan_stream_free(zstgan_stream* stream);

#ifdef __cplusplus
}
#endif

#endif  // ZSTGAN_ZSTGAN_H_
