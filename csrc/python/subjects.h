// What the bindings of the segmenter and of the Translator share.
#pragma once

#include "python/arrays.h"
#include "runtime/scene.h"

namespace zstgan::python {

using Boxes = std::vector<std::vector<double>>;

using Points = std::vector<std::array<double, 2>>;

// It borrows `masks`.
subjects::Where where_of(const Boxes& boxes, std::span<const Pixels> masks, bool whole, const Points& points);

Pixels mask_of(const runtime::Scene& scene, const Pixels& photo, int threads);

// x, y and side.
std::tuple<int, int, int> crop_of(const subjects::Subject& subject);

// x, y, width and height.
std::tuple<int, int, int, int> box_of(const subjects::Subject& subject);

}  // namespace zstgan::python
