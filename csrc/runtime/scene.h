// Cuts a photo into the crops that the networks take, and puts their results back.
//
// A model with a segmenter has a crop for each subject, and any other has one: the whole frame. Only this
// file tells the two apart, and only it calls csrc/segment, csrc/track and csrc/composite.
#pragma once

#include "composite/composite.h"
#include "runtime/batcher.h"
#include "runtime/model_spec.h"
#include "track/tracker.h"

namespace zstgan::runtime {

using subjects::Tracker;
using subjects::Where;

// One scene in one style, at the networks' scale.
struct Redrawn {
  Stack crops;  // [crops, H, W, 3] bytes, or [crops, H, W, 4] with alpha
  subjects::Compositing compositing;
};

// Threads may share a scene.
class Scene {
 public:
  Scene(cpu::ImageSize photo, std::vector<subjects::Subject> subjects);
  // The whole frame, resized. It borrows the photo's pixels, which E_v may need later.
  Scene(cpu::Rgb photo, cpu::ImageSize size, int threads);

  cpu::ImageSize photo_size() const { return photo_.size; }
  std::size_t crop_count() const { return own_styles_.size(); }
  // The largest is first. A whole frame has none.
  std::span<const subjects::Subject> subjects() const { return subjects_; }
  Scene only(std::size_t crop) const;

  // It does not if the tracker still has its overlay.
  bool needs_result(std::size_t crop) const { return frame_ || !subjects_[crop].overlay; }
  // A row for the `redraw` graph, without its style and keep.
  Inputs inputs(std::size_t crop) const;
  // E_v's style of a crop. It is computed once.
  std::span<const float> own_style(std::size_t crop, Batcher& networks, int model_size, int threads) const;

  // `output` may be smaller than the photo.
  void composite(cpu::Rgb photo, const Redrawn& redrawn, cpu::WritableRgb output, int threads) const;
  // Makes a black mask white where `composite` redraws.
  void draw_mask(cpu::Rgb photo, cpu::WritableGrey mask, int threads) const;
  // `composite` for a tracker's frame. It mixes in the frame before, so that the subjects' looks do not
  // flicker.
  void composite_next(Tracker& tracker, cpu::Rgb frame, Redrawn redrawn, std::span<const float> style,
                      cpu::WritableRgb output, int threads);

 private:
  struct Image {
    explicit Image(cpu::ImageSize sides) : size(sides), bytes(3 * sides.area()) {}
    cpu::Rgb pixels() const { return {bytes.data(), size, 3 * size.width}; }
    cpu::WritableRgb canvas() { return {bytes.data(), size, 3 * size.width}; }

    cpu::ImageSize size;
    std::vector<std::uint8_t> bytes;
  };

  struct OwnStyle {
    std::mutex mutex;
    Stack values;
  };

  cpu::Rgb photo_;
  std::vector<subjects::Subject> subjects_;
  std::optional<Image> frame_;
  std::vector<std::shared_ptr<OwnStyle>> own_styles_;  // one for each crop
};

struct Cropper {
  // A scene may have no crops. `size` is the short side for a whole frame, or 0 for the model's.
  Scene find(cpu::Rgb photo, const Where& where, int size) const;
  Scene track(Tracker& tracker, cpu::Rgb frame, int size) const;
  // An image that someone has chosen as an example, and so needs little to pass for the model's kind.
  Scene find_example(cpu::Rgb image, bool whole = false) const;
  // An image of a data set. Its kind is not checked, and if nothing is found it is one crop.
  Scene of_crop(cpu::Rgb image) const;

  subjects::Segmenter segmenter() const;

  const ModelSpec& spec;
  Batcher& networks;
  Resources resources;
};

}  // namespace zstgan::runtime
