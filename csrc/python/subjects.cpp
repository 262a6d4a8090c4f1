#include "python/subjects.h"

#include <pybind11/stl.h>

#include "composite/composite.h"
#include "ops/cpu/inference/sketch.h"
#include "python/arrays.h"
#include "python/bindings.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

using subjects::Subject;

cpu::Grey grey_view(const Pixels& mask) {
  if (mask.ndim() != 2 || std::max(mask.shape(0), mask.shape(1)) > cpu::kMostPixels) {
    throw py::value_error("A mask must have the shape [height, width].");
  }
  return {mask.data(), {static_cast<int>(mask.shape(1)), static_cast<int>(mask.shape(0))}, mask.shape(1)};
}

std::span<const Pixels> listed(const std::optional<Pixels>& mask) {
  return mask ? std::span(&*mask, 1) : std::span<const Pixels>();
}

// It borrows `segment`, and is called without the GIL.
auto network_of(const py::function& segment) {
  return [&segment](std::span<const std::uint8_t> pixels, int count, cpu::ImageSize shape) {
    const py::gil_scoped_acquire locked;
    const Floats packed(segment(Pixels({count, shape.height, shape.width, 3}, pixels.data())));
    const std::span values = span_of(packed);
    const py::gil_scoped_release unlocked;
    return std::vector(values.begin(), values.end());
  };
}

std::vector<Subject> find_subjects(const Pixels& photo, const py::function& segment, int size, int parts,
                                   double margin, const Boxes& boxes, const std::optional<Pixels>& mask,
                                   bool whole, const Points& points, int threads) {
  check_threads(threads);
  const cpu::Rgb source = view(photo);
  const subjects::Where where = where_of(boxes, listed(mask), whole, points);
  const py::gil_scoped_release unlocked;
  return subjects::find_subjects(source, {network_of(segment), size, parts, margin}, where, threads);
}

Pixels composite(const Pixels& photo, const std::vector<Subject>& found, const Pixels& results, float keep,
                 float opacity, const std::vector<int>& kept_parts, const std::vector<int>& accent_parts,
                 int threads) {
  const cpu::Rgb source = view(photo);
  return drawn(source.size, threads, [&](cpu::WritableRgb output) {
    subjects::composite(source, found, span_of(results), {keep, opacity, {}, {}, kept_parts, accent_parts},
                        output, threads);
  });
}

Pixels image_of(const Subject& subject) {
  return Pixels({subject.size(), subject.size(), 3}, subject.image.data());
}

Floats levels_of(const Subject& subject) {
  return Floats({subject.size(), subject.size()}, subject.mask.values.data());
}

Floats parts_of(const Subject& subject) {
  const py::ssize_t side = subject.size() / cpu::kPartStride;
  return Floats({std::ssize(subject.parts) / (side * side), side, side}, subject.parts.data());
}

}  // namespace

subjects::Where where_of(const Boxes& boxes, std::span<const Pixels> masks, bool whole,
                         const Points& points) {
  subjects::Where where{{}, {}, whole, subjects::kLeastConfidence, points};
  std::ranges::transform(masks, std::back_inserter(where.masks), grey_view);
  for (const std::vector<double>& box : boxes) {
    if (box.size() != 4) throw py::value_error("A box is four numbers: x, y, width and height.");
    where.boxes.push_back({box[0], box[1], box[2], box[3]});
  }
  return where;
}

Pixels mask_of(const runtime::Scene& scene, const Pixels& photo, int threads) {
  check_threads(threads);
  const cpu::Rgb source = view(photo);
  // Fresh pages take no memory until they are drawn on, and a subject in a crowd covers few of them.
  const py::capsule black(std::calloc(source.size.area(), 1), [](void* memory) { std::free(memory); });
  Pixels levels({source.size.height, source.size.width}, black.get_pointer<std::uint8_t>(), black);
  const cpu::WritableGrey canvas{levels.mutable_data(), source.size, source.size.width};
  {
    const py::gil_scoped_release unlocked;
    scene.draw_mask(source, canvas, threads);
  }
  return levels;
}

std::tuple<int, int, int> crop_of(const Subject& subject) {
  return {subject.crop.x, subject.crop.y, subject.crop.side};
}

std::tuple<int, int, int, int> box_of(const Subject& subject) {
  return {subject.box.left, subject.box.top, subject.box.width(), subject.box.height()};
}

void bind_subjects(py::module_& module) {
  using namespace py::literals;
  py::class_<Subject>(module, "Subject")
      .def_property_readonly("box", &box_of)
      .def_property_readonly("crop", &crop_of)
      .def_property_readonly("image", &image_of)
      .def_property_readonly("mask", &levels_of)
      .def_property_readonly("parts", &parts_of)
      .def_readonly("confidence", &Subject::confidence);
  module.def("find_subjects", &find_subjects, "photo"_a, "segment"_a, py::kw_only(), "size"_a, "parts"_a,
             "margin"_a, "boxes"_a = py::tuple(), "mask"_a = py::none(), "whole"_a = false,
             "points"_a = py::tuple(), "threads"_a);
  module.def("composite", &composite, "photo"_a, "subjects"_a, "results"_a, py::kw_only(), "keep"_a,
             "opacity"_a = 1.f, "kept_parts"_a = py::tuple(), "accent_parts"_a = py::tuple(), "threads"_a);
  module.def(
      "subject_mask",
      [](const Pixels& photo, std::vector<Subject> found, int threads) {
        return mask_of({view(photo).size, std::move(found)}, photo, threads);
      },
      "photo"_a, "subjects"_a, py::kw_only(), "threads"_a);
}

}  // namespace zstgan::python
