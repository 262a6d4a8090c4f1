// A subject's new look, in a form that takes the photo's detail at any scale.
#pragma once

#include "composite/cells.h"
#include "composite/composite.h"

namespace zstgan::subjects {

// A pixel whose brightness in the photo is b becomes colour + slope * (b - brightness).
struct Layer {
  Colours colours;  // and the brightness
  Colours slopes;   // and the depth, in levels, at which the photo's detail is flattened
  // How much the outline has grown over the cell, how much the cell is redrawn at all, and how much of
  // `detail` it takes.
  Colours shares;
  Colours detail{};  // added to the colours, in cells of its own
};

// What `Compositing` and its neighbours say of one subject.
struct Correction {
  float dimming = 1;  // The colours are at most so many times the generator's.
  std::span<const cpu::Colour> part_colours{};
  const Detail* detail = nullptr;
  std::span<const Subject> in_front{};  // those that are laid on after it
};

Layer make_layer(const Subject& subject, const Cells& cells, const Compositing& settings,
                 Correction correction);

}  // namespace zstgan::subjects
