// Tracks subjects through the frames of a clip or a camera, so that their boxes and their looks are steady.
//
//   subjects = tracker.track(frame, segmenter)
//   results  = the networks on the image, mask and parts of each subject with no overlay
//              tracker.steady(results, style)
//   output   = composite(frame, subjects, results, overlays)
//              tracker.keep(overlays)
//
// It holds one frame's crops, however many have passed. One thread uses it at a time.
#pragma once

#include <memory>
#include <optional>

#include "segment/find.h"
#include "track/flow_warp.h"

namespace zstgan::subjects {

// What is kept of one subject from frame to frame.
struct Track {
  Subject subject;
  int dx = 0, dy = 0;     // its last move, in the frame's pixels
  Box scanned;            // its box at the last scan, moved along since
  float presence = 1;     // from 0 to 1, as it fades in or out
  bool leaving = false;   // the last scan did not confirm it
  bool is_chosen = true;  // One that is not is tracked only to keep its place.
  // These two are of the frame in which it was drawn: what it is looked for by, and its result with alpha.
  std::shared_ptr<const Colours> appearance{}, result{};
  std::optional<FlowWarp> warp{};  // while `result` is the frame before's
};

class Tracker {
 public:
  // Boxes and a mask stay where they are in the frame, and points choose instances of the first one. The mask
  // is copied.
  explicit Tracker(const Where& where);

  // The largest is first. A cut, or a frame of another size, starts afresh.
  std::vector<Subject> track(cpu::Rgb frame, const Segmenter& segmenter, int threads);

  // Changes the generator's results for those subjects in place. The further `style` is
  // from the last frame's, the less of that frame stays.
  void steady(std::span<std::uint8_t> results, std::span<const float> style, int threads);

  // Those of the subjects, for any that only moves from here on.
  void keep(std::span<const std::shared_ptr<const Overlay>> overlays);
  // Drops them if `settings`, which are all that decides a subject's new look, have changed.
  void expect(std::vector<float> settings);

 private:
  bool starts_afresh(cpu::Rgb frame, int threads);

  Where where_;
  std::vector<std::array<double, 2>> points_;
  std::vector<std::shared_ptr<const Plane<std::uint8_t>>> masks_;  // which `where_` borrows

  ImageSize size_{};
  Colours thumbnail_;
  std::vector<Track> tracks_;
  std::vector<float> style_, settings_;
  int frames_since_scan_ = 0;
};

}  // namespace zstgan::subjects
