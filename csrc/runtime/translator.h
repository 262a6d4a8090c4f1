// The one Translator. libzstgan (interface.cpp) and Python (csrc/python/translator.cpp) both wrap it.
//
//   scene   = translator.cropper(resources).find(photo, where, size)
//   redrawn = translator.redraw({{&scene, &style}}, resources)
//             scene.composite(photo, redrawn, output, threads)
//
// Any thread may call it. Only the networks take turns.
#pragma once

#include "runtime/scene.h"
#include "runtime/style_maker.h"

namespace zstgan::runtime {

class Translator {
 public:
  struct Job {
    const Scene* scene;
    const Style* style;
  };

  // The backend must outlive it. `cores` are those of the native engine.
  Translator(Model model, Backend& backend, int cores);

  const ModelSpec& spec() const { return model_.spec; }
  Batcher& networks() { return networks_; }
  StyleMaker& styles() { return styles_; }
  Cropper cropper(Resources resources) { return {model_.spec, networks_, resources}; }

  // The style of the scene's largest crop.
  Style style_of(const Scene& scene, int threads);

  // The crops of all jobs share batches. A strength s blends each crop's own style towards the target,
  // moves keep from 1 towards the style's, and fades the result in over the first quarter.
  std::vector<Redrawn> redraw(std::span<const Job> jobs, Resources resources);

  // The next frame of a clip or camera. Returns the scene that it redrew.
  Scene translate_next(Tracker& tracker, cpu::Rgb frame, const Style& style, int size,
                       cpu::WritableRgb result, Resources resources);

 private:
  // `redraw` with no fine detail, which would flicker in a clip.
  std::vector<Redrawn> draw(std::span<const Job> jobs, Resources resources);
  std::vector<std::uint8_t> draw_enlarged(subjects::Subject crop, const Style& style);

  const Model model_;
  Batcher networks_;
  StyleMaker styles_;
  int cores_;
  std::unique_ptr<Graph> enlarged_generator_;
};

}  // namespace zstgan::runtime
