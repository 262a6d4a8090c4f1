// One subject's new colours, ready to be laid on the photo at the photo's own scale.
#pragma once

#include "ops/cpu/image/colour.h"
#include "segment/subject.h"

namespace zstgan::subjects {

class Compositor {
 public:
  // What one pixel gets.
  struct Paint {
    cpu::Colour colour{};
    float cover = 0;
  };

  // `result` is the generator's square, [S, S, 3]. The subject must outlive the compositor.
  Compositor(const Subject& subject, const std::uint8_t* result, float keep, int threads);

  // It covers nothing outside this.
  Box box() const { return box_; }

  // For the photo's pixel at (x, y), which lies in the box and has the colour `photo`.
  Paint at(int x, int y, cpu::Colour photo) const;

  // How much this compositor counts where others overlap it: the less, the nearer to its square's edge.
  float weight_at(int x, int y) const { return across_[x - box_.left].weight * down_[y - box_.top].weight; }

 private:
  // A pixel of the square. The spare lanes hold whether it is covered at all, and how much.
  struct Cell {
    cpu::Colour before;
    cpu::Colour paint;   // times the cover
    cpu::Colour behind;  // the background, times what the cover leaves
  };

  // The three cells around a column or a row of the photo.
  struct Taps {
    int middle;
    float shares[3];
    float weight;
  };

  void read_cells(const std::uint8_t* before, const std::uint8_t* after, const Plane<float>& cover,
                  Box covered, int threads);
  cpu::Colour shaded(cpu::Colour colour, cpu::Colour old, cpu::Colour photo, float explained) const;
  std::vector<Taps> taps_along(int first, int last, double start, double step, int origin, int cells) const;

  const Subject* subject_;
  float enlarged_;  // from 0, for a square that the networks saw all of, to 1
  float shading_;
  Box box_;
  Plane<Cell> cells_;  // those that are covered, with a border of one
  std::vector<Taps> across_;
  std::vector<Taps> down_;
};

}  // namespace zstgan::subjects
