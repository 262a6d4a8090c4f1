// runtime/translator.h for Python. Every call that may wait for the networks releases the GIL.
#include "runtime/translator.h"

#include <pybind11/stl.h>

#include "python/backends.h"
#include "python/bindings.h"
#include "python/strings.h"
#include "python/subjects.h"
#include "python/tree.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

using runtime::Redrawn;
using runtime::Resources;
using runtime::Seed;
using runtime::Style;

template <class Work>
auto without_gil(Work work) {
  const py::gil_scoped_release unlocked;
  return work();
}

// It borrows `function`.
template <class Result>
std::function<Result()> with_gil(py::handle function) {
  return [function] {
    const py::gil_scoped_acquire locked;
    return function().cast<Result>();
  };
}

// Runs a zstgan.text.SentenceEncoder.
class PythonTextEncoder final : public runtime::TextEncoder {
 public:
  explicit PythonTextEncoder(py::object encoder) : encoder_(std::move(encoder)) {}

  void check(const std::string& sentence) override {
    const py::gil_scoped_acquire locked;
    encoder_.attr("check")(str_of(sentence));
  }

  std::vector<float> embed(const std::string& text) override {
    const py::gil_scoped_acquire locked;
    const Floats rows(encoder_(py::make_tuple(str_of(text))));
    return {rows.data(), rows.data() + rows.size()};
  }

 private:
  py::object encoder_;
};

// With the photo that it borrows.
struct HeldScene {
  Pixels composite(const Redrawn& redrawn, std::pair<int, int> size, int threads) const {
    const cpu::Rgb source = view(photo);
    return drawn({size.first, size.second}, threads,
                 [&](cpu::WritableRgb output) { scene.composite(source, redrawn, output, threads); });
  }

  Pixels mask(int threads) const { return mask_of(scene, photo, threads); }

  std::tuple<int, int, int> crop(std::size_t index) const {
    if (index >= scene.subjects().size()) throw py::index_error();
    return crop_of(scene.subjects()[index]);
  }

  Pixels photo;
  runtime::Scene scene;
};

py::list list_of(const runtime::Scene& scene) {
  py::list listed;
  for (const auto& subject : scene.subjects()) listed.append(std::pair(box_of(subject), subject.confidence));
  return listed;
}

struct Stream {
  runtime::Tracker tracker;
  std::mutex turn{};  // for Python threads that share it by mistake
};

class Translator {
 public:
  Translator(const py::dict& manifest, const Floats& class_styles, const py::function& read_vocabulary,
             const py::function& read_colours, const py::function& read_weights,
             const py::function& open_text_encoder, const py::object& backend, int cores)
      : borrowed_(py::make_tuple(read_vocabulary, read_colours, read_weights, open_text_encoder)),
        backend_(backend),
        cores_(cores),
        core_({runtime::read_spec(Tree{manifest}),
               {class_styles.data(), class_styles.data() + class_styles.size()},
               fold,
               weight_reader(read_weights),
               with_gil<styles::Vocabulary>(read_vocabulary),
               with_gil<styles::ColourList>(read_colours),
               [open = py::handle(open_text_encoder)] {
                 const py::gil_scoped_acquire locked;
                 return std::make_unique<PythonTextEncoder>(open());
               }},
              backend_, cores) {}

  HeldScene find(const Pixels& photo, const Boxes& boxes, const std::vector<Pixels>& masks, bool whole,
                 const Points& points, int size, Resources resources) {
    const cpu::Rgb source = view(photo);
    const runtime::Where where = where_of(boxes, masks, whole, points);
    return {photo, without_gil([&] { return core_.cropper(resources).find(source, where, size); })};
  }

  HeldScene find_example(const Pixels& image, bool whole) {
    const cpu::Rgb source = view(image);
    return {image, without_gil([&] { return core_.cropper({cores_, 1}).find_example(source, whole); })};
  }

  HeldScene of_crop(const Pixels& image) {
    const cpu::Rgb source = view(image);
    return {image, without_gil([&] { return core_.cropper({cores_, 1}).of_crop(source); })};
  }

  std::vector<Redrawn> redraw(const std::vector<std::pair<const HeldScene&, const Style&>>& pairs,
                              Resources resources) {
    std::vector<runtime::Translator::Job> jobs;
    for (const auto& [held, style] : pairs) jobs.push_back({&held.scene, &style});
    return without_gil([&] { return core_.redraw(jobs, resources); });
  }

  py::tuple translate_next(Stream& stream, const Pixels& frame, const Style& style, int size,
                           Resources resources) {
    const cpu::Rgb source = view(frame);
    cpu::check_image_size(source.size);
    std::optional<runtime::Scene> scene;
    const Pixels result = drawn(source.size, resources.threads, [&](cpu::WritableRgb output) {
      const std::scoped_lock turn(stream.turn);
      scene = core_.translate_next(stream.tracker, source, style, size, output, resources);
    });
    return py::make_tuple(result, list_of(*scene));
  }

  Style style(const Floats& values, std::optional<double> keep, double strength) {
    Style made = core_.styles().from_values({values.data(), values.data() + values.size()});
    made.keep = keep;
    made.strength = strength;
    return made;
  }

  Style style_of(const HeldScene& held) {
    return without_gil([&] { return core_.style_of(held.scene, cores_); });
  }

  styles::Reading read(const py::str& sentence, const std::optional<std::string>& name) {
    return without_gil([&, text = utf8_of(sentence)] { return core_.styles().read(text, name); });
  }

  Style from_reading(const styles::Reading& reading, Seed seed) {
    return without_gil([&] { return core_.styles().from_reading(reading, seed); });
  }

  styles::PartColours part_colours() {
    return without_gil([&] { return core_.styles().part_colours(); });
  }

  Style from_description(const Floats& description, Seed seed) {
    return without_gil([&] { return core_.styles().from_description(span_of(description), seed); });
  }

  Floats describe(const py::str& sentence) {
    const auto values = without_gil([&, text = utf8_of(sentence)] { return core_.styles().describe(text); });
    return Floats(std::ssize(values), values.data());
  }

  Style with_parts(const Style& style, const std::vector<py::str>& names) {
    return without_gil([&, typed = utf8_of(names)] { return core_.styles().with_parts(style, typed); });
  }

  Style varied(const Style& style, std::uint64_t seed) { return core_.styles().varied(style, seed); }

 private:
  py::tuple borrowed_;  // the functions that `core_` calls
  PythonBackend backend_;
  int cores_;
  runtime::Translator core_;
};

}  // namespace

void bind_translator(py::module_& module) {
  using namespace py::literals;
  module.attr("MOST_BATCH_PIXELS") = runtime::kMostBatchPixels;
  module.attr("MOST_SEGMENTER_BATCH") = runtime::kMostSegmenterBatch;
  py::class_<Resources>(module, "Resources")
      .def(py::init([](int threads, std::int64_t batch_size) {
             check_threads(threads);
             return Resources{threads, static_cast<int>(std::min<std::int64_t>(batch_size, INT_MAX))};
           }),
           "threads"_a, "batch_size"_a);
  py::class_<Style>(module, "Style")
      .def_property_readonly(
          "vector", [](const Style& style) { return Floats(style.values.size(), style.values.data()); })
      .def_readonly("keep", &Style::keep)
      .def_readonly("parts", &Style::parts)
      .def(
          "towards",
          [](const Style& start, const Style& end, double share) {
            return runtime::blend(std::array{&start, &end}, std::array{1 - share, share});
          },
          "end"_a, "share"_a);
  py::class_<Redrawn>(module, "Redrawn").def_property_readonly("crops", [](const Redrawn& redrawn) {
    return numpy_of(redrawn.crops.view());
  });
  py::class_<HeldScene>(module, "Scene")
      .def("__len__", [](const HeldScene& held) { return held.scene.crop_count(); })
      .def_property_readonly("subjects", [](const HeldScene& held) { return list_of(held.scene); })
      .def(
          "only",
          [](const HeldScene& held, int crop) { return HeldScene{held.photo, held.scene.only(crop)}; },
          "crop"_a)
      .def(
          "inputs", [](const HeldScene& held, int crop) { return arrays_of(held.scene.inputs(crop)); },
          "crop"_a)
      .def("crop", &HeldScene::crop, "index"_a)
      .def("composite", &HeldScene::composite, "redrawn"_a, "size"_a, "threads"_a)
      .def("mask", &HeldScene::mask, "threads"_a);
  py::class_<Stream>(module, "Stream")
      .def(py::init(
               [](const Boxes& boxes, const std::vector<Pixels>& masks, bool whole, const Points& points) {
                 return std::make_unique<Stream>(runtime::Tracker(where_of(boxes, masks, whole, points)));
               }),
           "boxes"_a, "masks"_a, "whole"_a, "points"_a);
  py::class_<Translator>(module, "Translator")
      .def(py::init<py::dict, Floats, py::function, py::function, py::function, py::function, py::object,
                    int>(),
           py::kw_only(), "manifest"_a, "class_styles"_a, "read_vocabulary"_a, "read_colours"_a,
           "read_weights"_a, "open_text_encoder"_a, "backend"_a, "cores"_a)
      .def("find", &Translator::find, "photo"_a, "boxes"_a, "masks"_a, "whole"_a, "points"_a, "size"_a,
           "resources"_a)
      .def("find_example", &Translator::find_example, "image"_a, "whole"_a)
      .def("of_crop", &Translator::of_crop, "image"_a)
      .def("redraw", &Translator::redraw, "jobs"_a, "resources"_a)
      .def("translate_next", &Translator::translate_next, "stream"_a, "frame"_a, "style"_a, "size"_a,
           "resources"_a)
      .def("style", &Translator::style, "vector"_a, "keep"_a, "strength"_a)
      .def("style_of", &Translator::style_of, "scene"_a)
      .def("read", &Translator::read, "sentence"_a, "name"_a)
      .def("from_reading", &Translator::from_reading, "reading"_a, "seed"_a)
      .def("part_colours", &Translator::part_colours)
      .def("from_description", &Translator::from_description, "description"_a, "seed"_a)
      .def("describe", &Translator::describe, "sentence"_a)
      .def("with_parts", &Translator::with_parts, "style"_a, "names"_a)
      .def("varied", &Translator::varied, "style"_a, "seed"_a);
}

}  // namespace zstgan::python
