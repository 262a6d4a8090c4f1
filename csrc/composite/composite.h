// Composites redrawn subjects on their photo.
#pragma once

#include <span>

#include "ops/cpu/image/colour.h"
#include "segment/subject.h"

namespace zstgan::subjects {

// The `keep` from which a subject is only recoloured.
constexpr float kRecolouringFrom = 0.85f;

constexpr float kDetailFrom = 0.55f;  // the `keep` from which the photo's detail replaces the generator's

// What is added to a result's colours, at a finer scale than theirs.
struct Detail {
  static constexpr float kNone = 128;

  ImageSize size{};
  std::vector<std::uint8_t> levels;  // [H, W, 3]
};

struct Compositing {
  float keep = 1;
  float opacity = 1;           // At 0 the output is the photo.
  std::vector<float> parts{};  // how much each part is redrawn; with none, all are
  // [results, parts], or none: the mean colours that the styles ask for, which hold exactly at a `keep`
  // of 1.
  std::vector<cpu::Colour> part_colours{};
  // These two are the architecture's.
  std::vector<int> kept_parts{};
  std::vector<int> accent_parts{};
  std::vector<Detail> details{};  // one for each result, or none
};

// `results` are the generator's crops for the subjects with no overlay, [count, S, S, 3], or with its alpha
// as a fourth channel. A pixel that nothing covers is the photo's own. `output` has the photo's size.
// `overlays`, unless it is empty, gets each subject's.
void composite(cpu::Rgb photo, std::span<const Subject> subjects, std::span<const std::uint8_t> results,
               const Compositing& settings, cpu::WritableRgb output, int threads,
               std::span<std::shared_ptr<const Overlay>> overlays = {});

// Draws on a black `mask` how much the subjects cover each pixel. Where it stays black, only an outline that
// grows changes the pixel.
void draw_mask(cpu::Rgb photo, std::span<const Subject> subjects, cpu::WritableGrey mask, int threads);

}  // namespace zstgan::subjects
