#include <pybind11/stl.h>

#include "colour_names.h"
#include "python/arrays.h"
#include "python/bindings.h"
#include "python/strings.h"
#include "python/tree.h"
#include "style/edit.h"
#include "style/names.h"
#include "style/reader.h"
#include "style/sentences.h"
#include "style/style_file.h"

namespace py = pybind11;

namespace zstgan::python {
namespace {

using python::str_of;
using python::utf8_of;

std::vector<std::string> utf8_of(const std::vector<py::str>& texts) {
  std::vector<std::string> encoded;
  for (const py::str& text : texts) encoded.push_back(utf8_of(text));
  return encoded;
}

std::optional<py::str> str_of(const std::optional<std::string>& text) {
  return text ? std::optional(str_of(*text)) : std::nullopt;
}

Floats array_of(const std::vector<float>& values) { return Floats(std::ssize(values), values.data()); }

void bind_names(py::module_& module) {
  using namespace py::literals;
  using styles::Names;
  module.def(
      "plain_name", [](const py::str& name) { return str_of(styles::plain_name(utf8_of(name), fold)); },
      "name"_a);
  module.def(
      "unnumbered_name",
      [](const py::str& name) { return str_of(styles::unnumbered_name(utf8_of(name), fold)); }, "name"_a);
  py::class_<Names>(module, "Names")
      .def(py::init([](const std::vector<py::str>& names) { return Names(utf8_of(names), fold); }), "names"_a)
      .def(
          "find", [](const Names& names, const py::str& typed) { return str_of(names.find(utf8_of(typed))); },
          "typed"_a);
}

void bind_words(py::module_& module) {
  using namespace py::literals;
  module.attr("COLOUR_NAMES_JSON") = kColourNames;
  module.attr("PAUSE") = styles::kPause;
  module.attr("BASIC_COLOURS") = styles::basic_colours();
  module.def(
      "split_words", [](const py::str& text) { return styles::split_words(fold(utf8_of(text))); }, "text"_a);
  module.def("stem", &styles::stem, "word"_a);
  module.def("is_noun", &styles::is_noun, "word"_a);
}

void bind_reader(py::module_& module) {
  using namespace py::literals;
  using styles::PartColours, styles::Reader, styles::Reading, styles::Vocabulary;
  py::class_<Vocabulary>(module, "Vocabulary")
      .def(py::init([](const py::object& record) {
             return record.is_none() ? Vocabulary() : Vocabulary(Tree{record});
           }),
           "record"_a)
      .def("part_names", &styles::part_names, "parts"_a)
      .def(
          "part_weights",
          [](const Vocabulary& vocabulary, std::size_t parts, const std::vector<py::str>& names) {
            return array_of(styles::part_weights(vocabulary, parts, utf8_of(names), fold));
          },
          "parts"_a, "names"_a);
  py::class_<PartColours>(module, "PartColours").def(py::init()).def("read", &PartColours::read, "style"_a);
  py::class_<Reading>(module, "Reading")
      .def_property_readonly("name", [](const Reading& reading) { return str_of(reading.name); })
      .def_property_readonly("text", [](const Reading& reading) { return str_of(reading.text); })
      .def_property_readonly("summary", [](const Reading& reading) { return str_of(reading.summary()); })
      .def_property_readonly("is_exact", &Reading::is_exact)
      .def_readonly("keep", &Reading::keep);
  py::class_<Reader>(module, "Reader")
      .def(py::init([](const std::vector<py::str>& classes, const Vocabulary& vocabulary,
                       const styles::ColourList& colours, bool takes_sentences, bool has_parts) {
             return Reader(utf8_of(classes), fold, vocabulary, colours, takes_sentences, has_parts);
           }),
           "classes"_a, "vocabulary"_a, "colours"_a, py::kw_only(), "takes_sentences"_a, "has_parts"_a)
      .def(
          "read",
          [](const Reader& reader, const py::str& text) { return reader.read(utf8_of(text), {}, {}); },
          "sentence"_a)
      .def(
          "edit",
          [](const Reader& reader, const Floats& style, const Reading& reading, const PartColours& table,
             const py::function& describe, bool unit_styles) {
            const auto encode = [&](const std::string& text) {
              return describe(text).cast<std::vector<float>>();
            };
            return array_of(
                styles::edit(span_of(style), reading, reader.vocabulary(), table, unit_styles, encode));
          },
          "style"_a, "reading"_a, "table"_a, "describe"_a, py::kw_only(), "unit_styles"_a);
}

void bind_sentences(py::module_& module) {
  using namespace py::literals;
  module.attr("MOST_TOKENS") = styles::kMostTokens;
  module.def("check_sentence", &styles::check_sentence, py::kw_only(), "has_words"_a, "tokens"_a);
  module.def(
      "pool_tokens",
      [](const Floats& states) {
        return array_of(styles::pool_tokens(span_of(states), states.ndim() == 2 ? states.shape(1) : 0));
      },
      "states"_a);
}

void bind_style_files(py::module_& module) {
  using namespace py::literals;
  module.def("check_style_file_size", &styles::check_style_file_size, "size"_a);
  module.def(
      "read_style_record",
      [](const py::object& record) {
        const styles::StyleFile style = styles::read_style_record(Tree{record});
        return std::tuple(array_of(style.vector), style.space, style.label, style.keep);
      },
      "record"_a);
  module.def(
      "style_record",
      [](const std::vector<float>& vector, const std::string& space, const std::string& label,
         std::optional<double> keep) { return styles::style_record<py::dict>({vector, space, label, keep}); },
      "vector"_a, "space"_a, "label"_a, "keep"_a);
}

}  // namespace

void bind_styles(py::module_& module) {
  bind_names(module);
  bind_words(module);
  bind_reader(module);
  bind_sentences(module);
  bind_style_files(module);
}

}  // namespace zstgan::python
