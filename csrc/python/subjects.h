// What the bindings of the segmenter and of the Translator share.
#pragma once

#include "python/arrays.h"
#include "segment/find.h"

namespace zstgan::python {

using Boxes = std::vector<std::vector<double>>;

// It borrows `mask`.
subjects::Where where_of(const Boxes& boxes, const std::optional<Pixels>& mask, bool whole);

// x, y, width and height.
std::tuple<int, int, int, int> box_of(const subjects::Subject& subject);

}  // namespace zstgan::python
