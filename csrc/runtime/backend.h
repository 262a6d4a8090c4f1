// What a backend does, and which one a model gets. zstgan/runtime/backends is its twin in Python.
#pragma once

#include <memory>
#include <span>

#include "runtime/folder.h"

namespace zstgan::runtime {

// zstgan_options with the defaults filled in.
struct Settings {
  std::string backend;
  std::string device;
  int threads;
  int size;
  int batch_size;
  int max_size;  // 0 if the caller gave none
};

struct Device {
  std::optional<int> gpu;  // none for the CPU

  std::string name() const { return gpu ? "cuda:" + std::to_string(*gpu) : "cpu"; }
};

// Dense 8-bit RGB at the networks' scale: [count, height, width, 3].
struct Batch {
  Batch(int images, int rows, int columns)
      : count(images), height(rows), width(columns), pixels(image_bytes() * images) {}

  std::size_t image_bytes() const { return std::size_t{3} * height * width; }

  int count;
  int height;
  int width;
  std::vector<std::uint8_t> pixels;
};

// Subjects, as the networks take them.
struct Squares {
  Batch images;
  Tensor masks;  // [count, 1, size, size]
  Tensor parts;  // [count, parts, size / 8, size / 8]
};

// The arguments of zstgan_translate_on_device.
struct DeviceBatch {
  const float* images;
  float* results;
  int count;
  int height;
  int width;
  void* stream;
};

// One thread calls it at a time.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string precision() const = 0;
  virtual Batch redraw(const Batch& images, std::span<const float> style) = 0;
  virtual void redraw_on_device(const DeviceBatch& batch, std::span<const float> style);
  virtual std::vector<float> style_of_image(const Batch& square) = 0;
  virtual std::vector<float> style_of_description(std::span<const float> description) = 0;

  // For a model that finds subjects. `look` gives the segmenter's packed output.
  virtual std::vector<float> look(const Batch& images) = 0;
  virtual Batch redraw_subjects(const Squares& squares, std::span<const float> style, float keep) = 0;
  virtual std::vector<float> style_of_subject(const Squares& square) = 0;
};

struct RunningBackend {
  std::string name;
  std::string device;
  std::unique_ptr<Backend> backend;
};

// The backend may keep a reference to `folder`.
RunningBackend open_backend(const Folder& folder, const Settings& settings);

// Each throws ZSTGAN_UNAVAILABLE where it cannot run. One that needs a library exists only if it was found.
using Opener = std::unique_ptr<Backend>(const Folder&, const Settings&, Device);
Opener open_native, open_onnx, open_tensorrt, open_torchscript;

}  // namespace zstgan::runtime
