// As temporal antialiasing does it (Karis, 2014): the last frame's values are moved along the motion and
// averaged with the new ones, except where the source has changed. So nothing lingers behind a subject.
#include "track/flow_warp.h"

#include "ops/cpu/inference/sketch.h"
#include "ops/cpu/parallel.h"
#include "track/motion.h"

namespace zstgan::subjects {
namespace {

using cpu::Colour;
using cpu::ramp;

// In levels: a change that noise and compression explain, and one that they do not.
constexpr float kNoise = 5, kChanged = 16;
constexpr float kMasksHeld = 0.75f;

template <class Body>
void for_each_pixel(ImageSize size, int threads, Body body) {
  cpu::parallel_for(size.height, threads, [&](std::int64_t y) {
    for (int x = 0; x < size.width; ++x) body(x, static_cast<int>(y));
  });
}

}  // namespace

FlowWarp::FlowWarp(const Subject& before, const Subject& now, int dx, int dy, int threads)
    : places_(now.mask.size) {
  const ImageSize size = now.mask.size;
  const Grid from = before.grid(), to = now.grid();
  const auto scale = static_cast<float>(to.step_x / from.step_x);
  const Colour origin = Colour{static_cast<float>((to.left - dx - from.left) / from.step_x),
                               static_cast<float>((to.top - dy - from.top) / from.step_y)} +
                        (scale - 1) / 2;
  const auto rigid_place = [&](int x, int y) { return origin + scale * Colour{1.f * x, 1.f * y}; };

  const Colours earlier = colours_of(before), later = colours_of(now);
  const bool is_aligned = scale == 1 && origin[0] == 0 && origin[1] == 0;
  Colours aligned(is_aligned ? ImageSize{} : size), changes(size);
  for_each_pixel(aligned.size, threads, [&](int x, int y) {
    const Colour place = rigid_place(x, y);
    aligned.at(x, y) = bilinear(earlier, place[0], place[1]);
  });
  const Colours flow = find_flow(is_aligned ? earlier : aligned, later);
  for_each_pixel(size, threads, [&](int x, int y) {
    const Colour place = rigid_place(x, y) + scale * bilinear(flow, 0.5f * x - 0.25f, 0.5f * y - 0.25f);
    const Colour was = bilinear(earlier, place[0], place[1]);
    places_.at(x, y) = Colour{place[0], place[1], 0, was[3]};
    changes.at(x, y)[0] = difference(was, later.at(x, y));
  });

  const Colours nearby = blurred(changes);
  const Box shown = from.from_photo(before.limit) & Box::of(size);
  for_each_pixel(size, threads, [&](int x, int y) {
    Colour& place = places_.at(x, y);
    const bool was_shown = shown.left <= place[0] + 0.5f && place[0] + 0.5f <= shown.right &&
                           shown.top <= place[1] + 0.5f && place[1] + 0.5f <= shown.bottom;
    const float change = std::max(nearby.at(x, y)[0], changes.at(x, y)[0] / 2);
    place[2] = was_shown ? ramp(change, kChanged, kNoise) : 0;
  });
}

void FlowWarp::steady_masks(const Subject& before, Subject& now) const {
  for (std::size_t at = 0; at < places_.values.size() && now.user_mask.box.empty(); ++at) {
    const Colour place = places_.values[at];
    if (place[2] == 0) continue;
    float &mask = now.mask.values[at], &foreground = now.foreground.values[at];
    mask += kMasksHeld * place[2] * (place[3] - mask);
    foreground += kMasksHeld * place[2] * (bilinear(before.foreground, place[0], place[1]) - foreground);
  }
  now.mask.clear_outside(now.grid().from_photo(now.limit));

  static_assert(cpu::kPartStride == 8);
  const Colours cells = halved(halved(halved(places_)));
  const std::size_t count = cells.values.size();
  for (std::size_t at = 0; at < now.parts.size(); ++at) {
    const Colour place = cells.values[at % count], cell = (place + 0.5f) / 8 - 0.5f;
    const float earlier = bilinear(&before.parts[at / count * count], cells.size, cell[0], cell[1]);
    now.parts[at] += kMasksHeld * place[2] * (earlier - now.parts[at]);
  }
}

void FlowWarp::steady_result(const Colours& before, float held, Colours& now, int threads) const {
  for_each_pixel(now.size, threads, [&](int x, int y) {
    const Colour place = places_.at(x, y);
    Colour& own = now.at(x, y);
    if (place[2] == 0 || own[3] == 0) return;
    const Colour earlier = bicubic(before, place[0], place[1]);
    // Where the alpha is low, a result shows the background.
    own += held * place[2] * ramp(std::min(own[3], earlier[3]), 0.1f, 0.5f) * (earlier - own);
  });
}

}  // namespace zstgan::subjects
