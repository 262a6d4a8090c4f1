// csrc/subjects on a backend's networks. One thread uses it at a time.
#pragma once

#include "runtime/backend.h"
#include "track/tracker.h"

namespace zstgan::runtime {

struct SubjectRedrawer {
  struct Job {
    cpu::Rgb photo;
    std::span<const subjects::Subject> found;
    cpu::WritableRgb result;
  };

  subjects::Segmenter segmenter() const;
  std::vector<subjects::Subject> find(cpu::Rgb photo, const subjects::Where& where) const;
  // The subjects of the model's kind in each. The photos share the segmenter's batches.
  std::vector<std::vector<subjects::Subject>> find_in_each(std::span<const cpu::Rgb> photos) const;
  std::vector<float> style_of(const subjects::Subject& subject) const;
  // The subjects of all the photos share batches.
  void redraw(std::span<const Job> jobs, std::span<const float> style, float keep) const;
  // The generator's squares, one after another.
  std::vector<std::uint8_t> draw(std::span<const Job> jobs, std::span<const float> style, float keep) const;
  // Gives the subjects that it redrew.
  std::vector<subjects::Subject> redraw_next(subjects::Tracker& tracker, cpu::Rgb frame,
                                             std::span<const float> style, float keep,
                                             cpu::WritableRgb result) const;

  const Folder& folder;
  const Settings& settings;
  Backend& backend;
};

}  // namespace zstgan::runtime
