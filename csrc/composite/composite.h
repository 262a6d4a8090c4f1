// Lays redrawn subjects back on their photo.
#pragma once

#include <span>

#include "segment/subject.h"

namespace zstgan::subjects {

// `results` are the generator's squares, [subjects, S, S, 3]. A pixel that no subject covers is the photo's
// own. `output` has the photo's size. At an `opacity` of 0 it is the photo.
void composite(cpu::Rgb photo, std::span<const Subject> subjects, std::span<const std::uint8_t> results,
               float keep, float opacity, cpu::WritableRgb output, int threads);

// How much `composite` covers each pixel. Where this is black, the pixel stays as it is.
void draw_mask(cpu::Rgb photo, std::span<const Subject> subjects, cpu::WritableGrey mask, int threads);

}  // namespace zstgan::subjects
