// Finds a photo's subjects, and crops each.
#pragma once

#include <array>

#include "segment/segmenter.h"

namespace zstgan::subjects {

constexpr float kLeastConfidence = 0.5f;

// At most one of the first three. With none, the photo is searched for subjects of the model's kind.
struct Where {
  std::vector<std::array<double, 4>> boxes;  // x, y, width and height: where to look
  std::vector<cpu::Grey> masks;              // white where to redraw; no subject spans two
  bool whole = false;                        // the frame is one crop
  float least_confidence = kLeastConfidence;
  std::vector<std::array<double, 2>> points{};  // If any, only the instances under them are kept.
};

// The largest is first. A search that comes upon one of the `known` subjects does not segment it again.
std::vector<Subject> find_subjects(cpu::Rgb photo, const Segmenter& segmenter, const Where& where,
                                   int threads, std::span<const Subject* const> known = {});

// Which subjects lie under a point, or all if there are no points. Throws if a point has none.
std::vector<bool> lie_under(std::span<const Subject> subjects, std::span<const std::array<double, 2>> points);

// The share of a subject's pixels that are inside one of the others.
double covered_share(const Subject& subject, std::span<const Subject> others);

// Whether these show that their photo has the model's kind in it. A small subject needs more confidence.
bool has_sure_subject(std::span<const Subject> subjects, float least_confidence);

}  // namespace zstgan::subjects
