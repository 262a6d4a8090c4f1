// Subjects are laid on one at a time, the smallest first. Each recolours the photo and never another's work,
// so where two meet, nothing is recoloured twice.
#include "composite/composite.h"

#include <cstring>
#include <stdexcept>

#include "composite/layer.h"
#include "composite/light.h"
#include "composite/matte.h"
#include "composite/seams.h"
#include "ops/cpu/parallel.h"

namespace zstgan::subjects {

struct Overlay {
  Matte matte;
  Layer layer;
  Colours masks{};
};

namespace {

using cpu::Colour;
using cpu::ramp;

constexpr float kTrace = 0.5f / 255;  // of alpha, which changes no pixel

void check_photo(ImageSize photo, std::span<const Subject> subjects, ImageSize output) {
  if (output != photo ||
      std::ranges::any_of(subjects, [&](const Subject& one) { return one.photo != photo; })) {
    throw std::invalid_argument("The subjects were found in an image of another size.");
  }
}

// A kept overlay where its subject now is. The matte is new, since the background moves in its own way.
std::shared_ptr<const Overlay> moved_overlay(cpu::Rgb photo, const Subject& subject, int threads) {
  const Warp& warp = subject.warp;
  if (warp.reach() == 0) return subject.overlay;
  const auto& [matte, layer, masks] = *subject.overlay;
  return std::make_shared<const Overlay>(
      Overlay{Matte(colours_of(photo, subject.crop, masks.size.width, threads), warped(masks, warp)),
              {warped(layer.colours, warp, true), warped(layer.slopes, warp), warped(layer.shares, warp)}});
}

// The four cells around a column or a row of the photo.
struct Taps {
  Taps(int pixel, double start, double step, int cells)
      : place(static_cast<float>(std::clamp((pixel + 0.5 - start) / step - 0.5, 0.0, cells - 1.0))) {
    const int first = static_cast<int>(place);
    for (int n = 0; n < 4; ++n) indices[n] = std::clamp(first - 1 + n, 0, cells - 1);
    offset = place - first;
    cubic = catmull_rom(offset);
  }

  Colour linear(const Colour* line, int pitch = 1) const {
    return line[indices[1] * pitch] + offset * (line[indices[2] * pitch] - line[indices[1] * pitch]);
  }

  Colour sharp(const Colour* line, int pitch = 1) const {
    return cubic[0] * line[indices[0] * pitch] + cubic[1] * line[indices[1] * pitch] +
           cubic[2] * line[indices[2] * pitch] + cubic[3] * line[indices[3] * pitch];
  }

  float place, offset;
  int indices[4];
  Colour cubic;
};

// What a subject does to one pixel of the photo.
struct Stroke {
  Colour pixel;
  Colour old, colour;  // the subject's, pure, before and after
  int x;
  float alpha;     // of the subject
  float presence;  // how far this subject, and no other, decides the pixel
  float growth;
  float opacity;
};

// Light past white spills into the other channels, as a highlight does.
[[gnu::always_inline]] inline Colour shaded(Colour colour, Colour slope, float detail) {
  colour = lit(colour, slope, detail / (1 + std::abs(detail) / slope[3]));
  return colour + 0.5f * std::max(peak(colour) - 255, 0.f);
}

// Calls apply(y, stroke) for each pixel that the subject touches.
template <class Apply>
void for_each_stroke(cpu::Rgb photo, const Subject& subject, const Overlay& overlay, float strength,
                     int threads, Apply apply) {
  const Box box = Box::of(subject.crop) & subject.limit;
  if (box.empty()) return;
  const Matte& matte = overlay.matte;
  const Layer& layer = overlay.layer;
  const auto& [marked, levels] = subject.user_mask;
  const int side = layer.colours.size.width;
  const Grid grid = Grid::over(Box::of(subject.crop), layer.colours.size);
  // A grown outline has no edge in the photo, so it is made as sharp as one.
  const float softness = std::clamp(static_cast<float>(1 / grid.step_x), 0.2f, 0.5f);
  const int fine_side = layer.detail.size.width;
  const double fine_step = 1.0 * subject.crop.side / std::max(fine_side, 1);
  std::vector<Taps> columns, fine_columns;
  for (int x = box.left; x < box.right; ++x) {
    columns.emplace_back(x, grid.left, grid.step_x, side);
    if (fine_side) fine_columns.emplace_back(x, grid.left, fine_step, fine_side);
  }
  std::vector<std::vector<Colour>> lines(threads, std::vector<Colour>(4 * side + fine_side));
  std::vector<std::vector<Stroke>> rows(threads, std::vector<Stroke>(box.width()));

  const auto draw_row = [&](std::int64_t row, std::int64_t worker) {
    const int y = box.top + static_cast<int>(row);
    const Taps down(y, grid.top, grid.step_y, side),
        fine_down(y, grid.top, fine_step, std::max(fine_side, 1));
    Colour *colours = lines[worker].data(), *slopes = colours + side, *shares = slopes + side,
           *priors = shares + side, *fine = priors + side;
    for (int x = 0; x < side; ++x) {
      colours[x] = down.sharp(&layer.colours.at(x, 0), side);
      slopes[x] = down.linear(&layer.slopes.at(x, 0), side);
      shares[x] = down.sharp(&layer.shares.at(x, 0), side);
      priors[x] = down.linear(&matte.prior().at(x, 0), side);
    }
    for (int x = 0; x < fine_side; ++x) fine[x] = fine_down.sharp(&layer.detail.at(x, 0), fine_side);

    // In three short loops, several pixels are under way at once.
    Stroke* const first = rows[worker].data();
    Stroke* last = first;
    for (int x = box.left; x < box.right; ++x) {
      const Taps& across = columns[x - box.left];
      const Colour prior = across.linear(priors), share = across.sharp(shares);
      const float growth = ramp(share[0], 0.52f - softness, 0.48f + softness),
                  opacity = strength * ramp(share[1], 0.01f, 0.99f);
      if (opacity == 0 || (marked.empty() && growth == 0 && (prior[2] == 0 || prior[0] + prior[1] < 0.01f)))
        continue;
      const Colour pixel = cpu::load(photo.row(y) + 3 * x);
      const auto [alpha, old] =
          marked.empty() ? matte.at(pixel, across.place, down.place, prior)
                         : Matte::Sample{levels.at(x - marked.left, y - marked.top) / 255.f, pixel};
      const float presence = marked.empty() ? prior[2] * std::min(8 * alpha, 1.f) : alpha > 0;
      if (alpha * presence + growth < kTrace) continue;
      const Colour detail = fine_side ? share[2] * fine_columns[x - box.left].sharp(fine) : Colour{};
      *last++ = {pixel, old, detail, x, alpha, presence, growth, opacity};
    }
    for (Stroke& stroke : std::span(first, last)) {
      const Taps& across = columns[stroke.x - box.left];
      const Colour base = stroke.colour + across.sharp(colours);
      stroke.colour = shaded(base, across.linear(slopes),
                             (brightness(stroke.old) - base[3]) * std::max(stroke.alpha, 1 - stroke.growth));
    }
    for (const Stroke& stroke : std::span(first, last)) apply(y, stroke);
  };
  cpu::share_out(box.height(), cpu::useful_threads(threads, 8 * box.size().area()), draw_row);
}

}  // namespace

void composite(cpu::Rgb photo, std::span<const Subject> subjects, std::span<const std::uint8_t> results,
               const Compositing& settings, cpu::WritableRgb output, int threads,
               std::span<std::shared_ptr<const Overlay>> overlays) {
  check_photo(photo.size, subjects, output.size);
  if (!(0 <= settings.keep && settings.keep <= 1)) throw std::invalid_argument("keep must be from 0 to 1.");
  for (int y = 0; y < photo.size.height; ++y)
    std::memcpy(output.row(y), photo.row(y), 3 * std::size_t(photo.size.width));
  std::vector<std::size_t> rows{0};  // of each subject's result, and then their count
  for (const Subject& subject : subjects) rows.push_back(rows.back() + !subject.overlay);
  const std::size_t pixels = subjects.empty() ? 0 : subjects.front().mask.values.size();
  const std::size_t bytes = result_channels(rows.back() * pixels, results) * pixels;
  if (subjects.empty()) return;
  if (!settings.parts.empty() && settings.parts.size() != subjects.front().part_count())
    throw std::invalid_argument("Each of the model's parts needs one weight.");
  const std::size_t parts = settings.part_colours.empty() ? 0 : subjects.front().part_count();
  if (settings.part_colours.size() != rows.back() * parts)
    throw std::invalid_argument("That result is of other subjects.");

  // What a user's masks mark is taken one subject at a time.
  const bool is_group = subjects.front().user_mask.box.empty();
  const bool has_seams = is_group && settings.keep >= kRecolouringFrom && settings.opacity > 0;
  const std::vector<float> dimming = is_group ? dimming_of(subjects) : std::vector(subjects.size(), 1.f);
  const auto overlay_of = [&](std::size_t n, int own_threads) {
    if (subjects[n].overlay) return moved_overlay(photo, subjects[n], own_threads);
    Cells cells(photo, subjects[n], results.subspan(rows[n] * bytes, bytes), own_threads);
    const Correction correction{dimming[n], std::span(settings.part_colours).subspan(rows[n] * parts, parts),
                                settings.details.empty() ? nullptr : &settings.details.at(rows[n]),
                                subjects.first(is_group ? n : 0)};
    return std::make_shared<const Overlay>(Overlay{Matte(cells.source, cells.masks),
                                                   make_layer(subjects[n], cells, settings, correction),
                                                   std::move(cells.masks)});
  };
  // Overlays are large, so they are made only as many at a time as there are threads.
  for (std::size_t end = subjects.size(); end > 0;) {
    std::vector<std::shared_ptr<const Overlay>> made(std::min<std::size_t>(end, threads));
    cpu::for_each_image(std::ssize(made), threads, [&](std::int64_t index, std::int64_t, int own_threads) {
      made[index] = overlay_of(end - 1 - index, own_threads);
    });
    for (auto& overlay : made) {
      const Subject& subject = subjects[--end];
      const auto touches = [&](const Subject& other) { return !(other.box & subject.box.grown(1)).empty(); };
      if (has_seams && !subject.overlay && std::ranges::any_of(subjects.subspan(end + 1), touches)) {
        Overlay level = *overlay;
        const auto crop = [&](cpu::Rgb image) {
          return colours_of(image, subject.crop, level.masks.size.width, threads);
        };
        level_seams(level.layer, level.masks, crop(photo),
                    crop({output.pixels, output.size, output.row_bytes}), settings.opacity);
        overlay = std::make_shared<const Overlay>(std::move(level));
      }
      for_each_stroke(photo, subject, *overlay, settings.opacity, threads, [&](int y, const Stroke& stroke) {
        const auto& [pixel, old, colour, x, alpha, presence, growth, opacity] = stroke;
        Colour below = cpu::load(output.row(y) + 3 * x);
        below += presence * (pixel + opacity * alpha * (colour - old) - below);
        below += growth * (pixel + opacity * (colour - pixel) - below);
        cpu::store(output.row(y) + 3 * x, below);
      });
      if (!overlays.empty()) overlays[end] = subject.overlay ? subject.overlay : overlay;
    }
  }
}

void draw_mask(cpu::Rgb photo, std::span<const Subject> subjects, cpu::WritableGrey mask, int threads) {
  check_photo(photo.size, subjects, mask.size);
  for (const Subject& subject : subjects) {
    const Cells cells(photo, subject, {}, threads);
    const Colours plain(cells.size(), Colour{0, 1, 0, 1});  // Nothing grows, and all is redrawn.
    for_each_stroke(photo, subject, {Matte(cells.source, cells.masks), {plain, plain, plain}}, 1, threads,
                    [&](int y, const Stroke& stroke) {
                      std::uint8_t* level = mask.row(y) + stroke.x;
                      cpu::store(level, std::max({255 * stroke.alpha * stroke.presence, 1.f * *level, 1.f}));
                    });
  }
}

}  // namespace zstgan::subjects
