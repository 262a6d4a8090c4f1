// Each row is made on its own. Every compositor reads the photo, never another compositor's work, so where
// squares overlap their colours are feathered together and nothing is painted twice.
#include "composite/composite.h"

#include <cstring>
#include <stdexcept>

#include "composite/compositor.h"
#include "ops/cpu/parallel.h"

namespace zstgan::subjects {
namespace {

void check_photo(ImageSize photo, std::span<const Subject> subjects, ImageSize output) {
  if (output != photo ||
      std::ranges::any_of(subjects, [&](const Subject& one) { return one.photo != photo; })) {
    throw std::invalid_argument("The subjects were found in an image of another size.");
  }
}

// Calls lay(x, y, paint) once for each pixel that is covered.
template <class Lay>
void for_each_covered(cpu::Rgb photo, const std::vector<Compositor>& compositors, int threads, Lay lay) {
  Box all;
  for (const Compositor& compositor : compositors) all = all | compositor.box();
  std::vector<std::vector<const Compositor*>> crossing(threads);
  for (auto& list : crossing) list.reserve(compositors.size());
  cpu::share_out(all.height(), cpu::useful_threads(threads, 8 * all.size().area()),
                 [&](std::int64_t row, std::int64_t worker) {
                   const int y = all.top + static_cast<int>(row);
                   std::vector<const Compositor*>& here = crossing[worker];
                   here.clear();
                   Box span;
                   for (const Compositor& compositor : compositors) {
                     if (y < compositor.box().top || y >= compositor.box().bottom) continue;
                     here.push_back(&compositor);
                     span = span | compositor.box();
                   }
                   for (int x = span.left; x < span.right; ++x) {
                     Compositor::Paint mix;
                     float total = 0;
                     for (const Compositor* compositor : here) {
                       if (x < compositor->box().left || x >= compositor->box().right) continue;
                       const auto [colour, cover] = compositor->at(x, y, cpu::load(photo.row(y) + 3 * x));
                       const float weight = cover * compositor->weight_at(x, y);
                       mix = {mix.colour + weight * colour, std::max(mix.cover, cover)};
                       total += weight;
                     }
                     if (total > 0) lay(x, y, Compositor::Paint{mix.colour / total, mix.cover});
                   }
                 });
}

}  // namespace

void composite(cpu::Rgb photo, std::span<const Subject> subjects, std::span<const std::uint8_t> results,
               float keep, float opacity, cpu::WritableRgb output, int threads) {
  check_photo(photo.size, subjects, output.size);
  if (!(0 <= keep && keep <= 1)) throw std::invalid_argument("keep must be from 0 to 1.");
  std::size_t bytes = 0;
  for (const Subject& subject : subjects) bytes += subject.image.size();
  if (bytes != results.size())
    throw std::invalid_argument("Each subject needs one result, of its image's size.");

  std::vector<Compositor> compositors;
  for (const Subject& subject : subjects) {
    compositors.emplace_back(subject, results.data(), keep, threads);
    results = results.subspan(subject.image.size());
  }
  for (int y = 0; y < photo.size.height; ++y)
    std::memcpy(output.row(y), photo.row(y), 3 * std::size_t(photo.size.width));
  for_each_covered(photo, compositors, threads, [&](int x, int y, Compositor::Paint paint) {
    const cpu::Colour old = cpu::load(photo.row(y) + 3 * x);
    cpu::store(output.row(y) + 3 * x, old + opacity * paint.cover * (paint.colour - old));
  });
}

void draw_mask(cpu::Rgb photo, std::span<const Subject> subjects, cpu::WritableGrey mask, int threads) {
  check_photo(photo.size, subjects, mask.size);
  std::vector<Compositor> compositors;
  for (const Subject& subject : subjects)
    compositors.emplace_back(subject, subject.image.data(), 0.f, threads);
  for (int y = 0; y < mask.size.height; ++y) std::memset(mask.row(y), 0, mask.size.width);
  for_each_covered(photo, compositors, threads, [&](int x, int y, Compositor::Paint paint) {
    cpu::store(mask.row(y) + x, std::max(255 * paint.cover, 1.f));
  });
}

}  // namespace zstgan::subjects
