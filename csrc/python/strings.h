// Python's strings as UTF-8, and its Unicode tables.
#pragma once

#include <pybind11/pybind11.h>

namespace zstgan::python {

// A name that came from a file's may hold lone surrogates, which pybind11's own conversion refuses.
inline std::string utf8_of(const pybind11::str& text) {
  return pybind11::bytes(text.attr("encode")("utf-8", "surrogatepass"));
}

inline pybind11::str str_of(const std::string& text) {
  return pybind11::bytes(text).attr("decode")("utf-8", "surrogatepass");
}

// A styles::Fold.
inline std::string fold(const std::string& text) {
  const pybind11::gil_scoped_acquire locked;
  const auto composed = pybind11::module_::import("unicodedata").attr("normalize")("NFKC", str_of(text));
  return utf8_of(composed.attr("casefold")());
}

}  // namespace zstgan::python
