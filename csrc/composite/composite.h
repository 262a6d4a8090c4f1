// Lays redrawn subjects back on their photo.
#pragma once

#include <span>

#include "segment/subject.h"

namespace zstgan::subjects {

struct Compositing {
  float keep = 1;
  float opacity = 1;           // At 0 the output is the photo.
  std::vector<float> parts{};  // how much each part is redrawn; with none, all are
  // These two are the architecture's.
  std::vector<int> kept_parts{};
  std::vector<int> accent_parts{};
};

// `results` are the generator's crops, [subjects, S, S, 3], or with its alpha as a fourth channel. A pixel
// that nothing covers is the photo's own. `output` has the photo's size.
void composite(cpu::Rgb photo, std::span<const Subject> subjects, std::span<const std::uint8_t> results,
               const Compositing& settings, cpu::WritableRgb output, int threads);

// How much the subjects cover each pixel. Where this is black, only an outline that grows changes the pixel.
void draw_mask(cpu::Rgb photo, std::span<const Subject> subjects, cpu::WritableGrey mask, int threads);

}  // namespace zstgan::subjects
