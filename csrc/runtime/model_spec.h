// What a Translator needs of a manifest. zstgan/model/manifest.py defines the file.
#pragma once

#include "engine/plan.h"
#include "runtime/failure.h"

namespace zstgan::runtime {

struct ModelSpec {
  bool finds_subjects() const { return plan.sketched; }

  std::string style_space;
  int size = 0;
  int stride = 0;
  int style_size = 0;
  int noise_size = 0;
  engine::Plan plan{};
  std::vector<std::string> classes;  // in the order of the stored styles
  // Only a model that was trained with descriptions has these four.
  int description_size = 0;
  bool takes_sentences = false;
  bool reads_words = false;
  engine::AttributePlan attribute_plan{};
  // Only a model that finds subjects has these six.
  int parts = 0;
  int part_size = 0;
  double margin = 0;
  double keep = 0;
  std::vector<int> kept_parts;
  std::vector<int> accent_parts;
};

// `Tree` is as in engine/plan.h.
template <class Tree>
int read_extent(const Tree& record, const char* key) {
  const auto value = record.at(key).template get<double>();
  if (value < 1 || value > 1 << 20) throw std::out_of_range(join(key, " cannot be ", value));
  return static_cast<int>(value);
}

template <class Tree>
ModelSpec read_spec(const Tree& manifest) {
  const Tree& architecture = manifest.at("architecture");
  ModelSpec spec;
  spec.style_space = manifest.at("style_space").template get<std::string>();
  spec.size = read_extent(architecture, "size");
  spec.stride = read_extent(manifest.at("plan"), "stride");
  spec.style_size = read_extent(architecture, "style_size");
  spec.noise_size = read_extent(architecture, "noise_size");
  spec.plan = engine::read_plan(manifest);
  for (const char* part : {"unseen", "seen"}) {
    for (const Tree& name : manifest.at("split").at(part)) {
      spec.classes.push_back(name.template get<std::string>());
    }
  }
  if (const Tree& descriptions = manifest.at("descriptions"); !descriptions.is_null()) {
    spec.description_size = read_extent(descriptions, "size");
    spec.takes_sentences = descriptions.at("kind").template get<std::string>() == "captions";
    spec.reads_words = descriptions.contains("word_size") && !descriptions.at("word_size").is_null();
    spec.attribute_plan = engine::read_attribute_plan(manifest);
  }
  if (spec.finds_subjects()) {
    spec.parts = read_extent(architecture, "parts");
    spec.part_size = read_extent(architecture, "part_size");
    spec.margin = architecture.at("margin").template get<double>();
    spec.keep = architecture.at("keep").template get<double>();
    const auto listed = [&](const char* key) {  // Format 2 lacks them.
      return architecture.contains(key) ? architecture.at(key).template get<std::vector<int>>()
                                        : std::vector<int>();
    };
    spec.kept_parts = listed("kept_parts");
    spec.accent_parts = listed("accent_parts");
  }
  return spec;
}

}  // namespace zstgan::runtime
