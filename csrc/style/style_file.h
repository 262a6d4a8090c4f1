// The small JSON file that keeps a style. The caller parses and prints the JSON.
//
// What is not valid throws std::invalid_argument, with a cause that can follow the file's name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace zstgan::styles {

constexpr int kStyleFormat = 2;  // Format 1 has no `keep`.

struct StyleFile {
  std::vector<float> vector;
  std::string space;  // the `style_space` of the model that made it
  std::string label;
  std::optional<double> keep = {};  // its default; with none, the model's
};

// Call it before reading the file.
void check_style_file_size(std::uintmax_t bytes);

namespace detail {

void require(bool holds, const std::string& cause);
void check_format(double version);
std::vector<float> checked_vector(const std::vector<double>& values);
double checked_keep(double keep);

}  // namespace detail

// `Tree` is as in engine/plan.h, with the tests of type that nlohmann::json has.
template <class Tree>
StyleFile read_style_record(const Tree& record) {
  using detail::require;
  require(record.is_object(), "it is not a JSON object.");
  const auto field = [&](const char* key) -> decltype(auto) {
    require(record.contains(key), std::string(key) + " is missing.");
    return record.at(key);
  };
  const auto text = [&](const char* key) {
    require(field(key).is_string(), std::string(key) + " must be a string.");
    return field(key).template get<std::string>();
  };
  require(field("format_version").is_number(), "format_version must be a number.");
  detail::check_format(field("format_version").template get<double>());

  const auto& list = field("vector");
  require(list.is_array(), "vector must be a list.");
  std::vector<double> values;
  for (const auto& value : list) {
    require(value.is_number(), "vector must hold only numbers.");
    values.push_back(value.template get<double>());
  }
  StyleFile style{detail::checked_vector(values), text("style_space"), text("label")};
  if (record.contains("keep") && !record.at("keep").is_null()) {
    require(record.at("keep").is_number(), "keep must be a number.");
    style.keep = detail::checked_keep(record.at("keep").template get<double>());
  }
  return style;
}

// `Object` is a JSON object or a Python dictionary.
template <class Object>
Object style_record(const StyleFile& style) {
  Object record;
  record["format_version"] = kStyleFormat;
  record["style_space"] = style.space;
  record["label"] = style.label;
  if (style.keep) record["keep"] = detail::checked_keep(*style.keep);
  record["vector"] = detail::checked_vector({style.vector.begin(), style.vector.end()});
  return record;
}

}  // namespace zstgan::styles
