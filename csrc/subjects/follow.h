// Follows subjects through the frames of a clip or a camera, so that their boxes and their looks are steady.
//
//   subjects = follower.follow(frame, finder)
//   results  = the networks on each subject's picture, mask and parts
//              follower.steady(results, style)
//   output   = paste(frame, subjects, results)
//
// It holds one frame's squares, however many have passed. One thread uses it at a time.
#pragma once

#include "subjects/find.h"
#include "subjects/trace.h"

namespace zstgan::subjects {

// What is kept of one subject from frame to frame.
struct Track {
  Subject subject;
  int dx = 0, dy = 0;    // its last move, in the frame's pixels
  Box scanned;           // its box at the last scan, moved along since
  float presence = 1;    // from 0 to 1, as it fades in or out
  bool leaving = false;  // the last scan did not confirm it
  Colours result;
  std::optional<Trace> trace;  // while `result` is the frame before's
};

class Follower {
 public:
  // Boxes and a mask stay where they are in the frame. The mask is copied.
  explicit Follower(const Where& where);

  // The largest is first. A cut, or a frame of another size, starts afresh.
  std::vector<Subject> follow(cpu::Rgb frame, const Finder& finder, int threads);

  // Changes the generator's squares for those subjects, [subjects, S, S, 3], in place. The further `style` is
  // from the last frame's, the less of that frame stays.
  void steady(std::span<std::uint8_t> results, std::span<const float> style, int threads);

 private:
  bool starts_afresh(cpu::Rgb frame, int threads);
  Where where() const;

  std::vector<std::array<double, 4>> boxes_;
  Plane<std::uint8_t> mask_;
  bool whole_;

  PictureSize size_{};
  Colours thumbnail_;
  std::vector<Track> tracks_;
  std::vector<float> style_;
  int frames_since_scan_ = 0;
};

}  // namespace zstgan::subjects
