#include "runtime/library.h"

#include <sched.h>

#include <nlohmann/json.hpp>

#include "ops/cpu/parallel.h"
#include "runtime/style_files.h"
#include "runtime/text_encoder.h"
#include "runtime/unicode.h"

namespace zstgan::runtime {
namespace {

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
      .threads = option("threads", options.threads, 1, 1024, usable_cores()),
      .size = option("size", options.size, 32, 2048, folder.size),
      .batch_size = option("batch_size", options.batch_size, 1, 1024, 8),
      .max_size = option("max_size", options.max_size, folder.longest_side(), 4096, 0),
  };
}

// From the JSON file that plays `role`, if the model has one.
template <class Record>
Record read_optional(const Folder& folder, const std::string& role) try {
  return folder.files.contains(role) ? Record(nlohmann::json::parse(folder.read(role))) : Record();
} catch (const nlohmann::json::exception& error) {
  fail(ZSTGAN_BAD_FILE, folder.file(role).path.string(), " is damaged: ", error.what());
}

WeightReader weights_of(const Folder& folder) {
  return [&folder](const auto&) { return folder.read_tensors("weights"); };
}

std::unique_ptr<GraphBackend> open_backend(const Folder& folder, const Settings& settings,
                                           const std::string& backend, const std::string& device);

// One of another backend's graphs.
class BorrowedGraph final : public Graph {
 public:
  BorrowedGraph(Backend& lender, std::string name) : lender_(lender), name_(std::move(name)) {}
  TensorView run(const Inputs& inputs) override { return lender_.run(name_, inputs); }

 private:
  Backend& lender_;
  std::string name_;
};

std::unique_ptr<GraphBackend> open_lender(const Folder& folder, const Settings& settings) {
  for (const char* name : {"onnx", "torchscript"}) {
    try {
      return open_backend(folder, settings, name, "cpu");
    } catch (const Failure& failure) {
      if (failure.status != ZSTGAN_UNAVAILABLE) throw;
    }
  }
  fail(ZSTGAN_UNAVAILABLE,
       "This model's segmenter or E_v has layers that only the onnx or torchscript backend "
       "runs. Build libzstgan with -DONNXRuntime_ROOT=<folder>.");
}

// Only an export holds the backbone of the segmenter and E_v. It borrows the graphs that the engine cannot
// run.
std::unique_ptr<GraphBackend> open_native(const Folder& folder, const Settings& settings, Device) {
  const auto load = [&folder, settings, lender = std::shared_ptr<Backend>()](
                        const std::string& name) mutable -> std::unique_ptr<Graph> {
    if (auto graph = load_native(name, folder, weights_of(folder), settings.threads)) return graph;
    if (folder.exports.empty()) {
      fail(ZSTGAN_UNAVAILABLE, folder.finds_subjects() ? "This model's segmenter" : "An image's own style",
           " needs an export. Run `zstgan-cli export` and use its folder.");
    }
    for (const Export& graphs : folder.exports_in("onnx", false)) {
      if (auto graph = load_program(folder.read(graphs.role(name)), {}, true, settings.threads)) return graph;
    }
    if (!lender) lender = open_lender(folder, settings);
    return std::make_unique<BorrowedGraph>(*lender, name);
  };
  return std::make_unique<GraphBackend>(folder, native_precision(), load);
}

std::unique_ptr<GraphBackend> open_backend(const Folder& folder, const Settings& settings,
                                           const std::string& backend, const std::string& device) {
  const std::map<std::string, Opener*> in_this_build{{"tensorrt", ZSTGAN_OPEN_TENSORRT},
                                                     {"native", open_native},
                                                     {"onnx", ZSTGAN_OPEN_ONNX},
                                                     {"torchscript", ZSTGAN_OPEN_TORCHSCRIPT}};
  std::string obstacles;
  for (const auto& [name, place] : backends_to_try(backend, device)) {
    if (backend == "auto" && !in_this_build.contains(name)) continue;
    try {
      Opener* open = in_this_build.contains(name) ? in_this_build.at(name) : nullptr;
      if (!open) fail(ZSTGAN_UNAVAILABLE, "This libzstgan was built without the ", name, " backend.");
      auto opened = open(folder, settings, place == "cpu" ? Device{} : Device{std::stoi(place.substr(5))});
      opened->name = name;
      opened->device = place;
      return opened;
    } catch (const Failure& failure) {
      if (failure.status != ZSTGAN_UNAVAILABLE) throw;
      if (obstacles.find(failure.what()) == std::string::npos) obstacles += join("\n", failure.what());
    }
  }
  fail(ZSTGAN_UNAVAILABLE, obstacles.substr(1));
}

}  // namespace

OpenModel::OpenModel(const std::filesystem::path& path, const zstgan_options& options)
    : folder(path),
      settings(with_defaults(options, folder)),
      backend(open_backend(folder, settings, options.backend ? options.backend : "auto",
                           options.device ? options.device : "auto")),
      translator({folder, folder.read_tensors("styles")["styles"].values, fold, weights_of(folder),
                  [this] { return read_optional<styles::Vocabulary>(folder, "vocabulary"); },
                  [this] { return read_optional<styles::ColourList>(folder, "text/colours"); },
                  [this] { return open_text_encoder(folder, settings.threads); }},
                 *backend, settings.threads) {
  for (const std::string& name : folder.classes) class_names.push_back(name.c_str());
  info = {
      .backend = backend->name.c_str(),
      .device = backend->device.c_str(),
      .precision = backend->precision.c_str(),
      .classes = class_names.data(),
      .class_count = class_names.size(),
      .description_size = static_cast<std::size_t>(folder.description_size),
      .size = settings.size,
      .stride = folder.stride,
      .finds_subjects = folder.finds_subjects(),
      .keep = static_cast<float>(folder.keep),
  };
}

Style OpenModel::style_from_file(const std::filesystem::path& file) {
  styles::StyleFile stored = read_style_file(file);
  if (stored.space != folder.style_space || std::ssize(stored.vector) != folder.style_size) {
    fail(ZSTGAN_BAD_FILE, file.string(), " was made by another model. Make it again with this one.");
  }
  Style style = translator.styles().from_values(std::move(stored.vector));
  style.keep = stored.keep;
  return style;
}

Style OpenModel::style_from_images(std::span<const cpu::Rgb> images) {
  if (images.empty()) fail(ZSTGAN_BAD_ARGUMENT, "There are no example images to take a style from.");
  std::vector<float> mean(folder.style_size);
  for (std::size_t index = 0; index < images.size(); ++index) {
    const Scene scene = translator.cropper(resources()).find_example(images[index]);
    if (scene.crop_count() == 0) {
      fail(ZSTGAN_NO_SUBJECT, "The model finds no subject in example ", index, ". Choose another.");
    }
    const Style style = translator.style_of(scene, settings.threads);
    for (std::size_t at = 0; at < mean.size(); ++at) {
      mean[at] += style.values[at] / static_cast<float>(images.size());
    }
  }
  return translator.styles().from_values(std::move(mean));
}

std::vector<std::size_t> OpenModel::translate(const Style& style, std::span<const cpu::Rgb> photos,
                                              std::span<const cpu::WritableRgb> results) {
  translator.styles().check(style);
  std::vector<std::size_t> empty;
  for (std::size_t start = 0; start < photos.size(); start += settings.batch_size) {
    const int count = static_cast<int>(std::min<std::size_t>(settings.batch_size, photos.size() - start));
    // Photos that are searched at the same time share a GPU's batches.
    const int searches = backend->device == "cpu" ? 1 : count;
    const Cropper cropper = translator.cropper({searches > 1 ? 1 : settings.threads, settings.batch_size});
    std::vector<std::optional<Scene>> scenes(count);
    std::vector<std::exception_ptr> failures(count);
    cpu::parallel_for(count, searches, [&](std::int64_t slot) {
      try {
        scenes[slot] = cropper.find(photos[start + slot], {}, settings.size);
      } catch (...) {
        failures[slot] = std::current_exception();
      }
    });
    std::vector<Translator::Job> jobs;
    for (int slot = 0; slot < count; ++slot) {
      if (failures[slot]) std::rethrow_exception(failures[slot]);
      if (scenes[slot]->crop_count() == 0) empty.push_back(start + slot);
      jobs.push_back({&*scenes[slot], &style});
    }
    const std::vector<Redrawn> redrawn = translator.redraw(jobs, resources());
    for (int slot = 0; slot < count; ++slot) {
      scenes[slot]->composite(photos[start + slot], redrawn[slot], results[start + slot], settings.threads);
    }
  }
  return empty;
}

void OpenModel::translate_on_device(const Style& style, const DeviceBatch& batch) {
  translator.styles().check(style);
  if (folder.finds_subjects() || style.strength < 1) {
    fail(ZSTGAN_UNAVAILABLE,
         "A model with a segmenter, and a strength below 1, need buffers in host memory.");
  }
  const int stride = folder.stride;
  if (batch.count < 1 || std::min(batch.height, batch.width) < 2 * stride || batch.height % stride != 0 ||
      batch.width % stride != 0) {
    fail(ZSTGAN_BAD_ARGUMENT,
         "A batch on the device holds one image or more, with sides that are multiples of ", stride, " from ",
         2 * stride, " up.");
  }
  translator.networks().exclusively([&] { backend->redraw_on_device(batch, style.values); });
}

}  // namespace zstgan::runtime
