// Joint bilateral upsampling (Kopf et al., 2007). A pixel of the photo takes its colour and its cover from
// the cells around it that looked as it does, so every edge falls where the photo has it. What those cells do
// not explain of its brightness is shading that the square was too coarse for, and shades the new colour.
#include "composite/compositor.h"

#include "ops/cpu/inference/sketch.h"
#include "ops/cpu/parallel.h"

namespace zstgan::subjects {
namespace {

using cpu::Colour;
using cpu::ramp;

// In levels: the difference of colour at which a cell counts a quarter as much.
constexpr float kUnlike = 28;
// Shading is a ratio of brightnesses that start from here, as in the sketch. Even so, a black subject that
// turns white would show its noise, so the gain is limited, and so is the depth.
constexpr float kNearBlack = 30, kLeastGain = 0.4f, kMostGain = 1.8f, kDeepestShading = 0.8f;
// At a strong edge, which the new colours have already, more would draw an outline.
constexpr float kMostGainAtEdge = 0.6f;
constexpr float kShadingAtKeepZero = 0.8f;
constexpr float kTrace = 0.5f / 255;  // of cover, which changes no pixel
constexpr float kFeather = 0.3f;      // in sides of the square

float likeness(Colour a, Colour b, float sharpness) {
  const float spread = 1 + sharpness * cpu::dot(a - b, a - b) * (1 / (kUnlike * kUnlike));
  return 1 / (spread * spread);
}

float brightness(Colour colour) { return (colour[0] + colour[1] + colour[2]) * (1.f / 3); }

// The coverage reaches past the subject, and enlarged that would be a halo. So a cell of that rim loses its
// cover if it is much more like some background nearby than like any part of the subject.
struct Rim {
  float share_kept;
  Colour background;  // the likest
};

Rim read_rim(const Subject& subject, const Plane<float>& cover, int x, int y) {
  constexpr int kReach = 3;
  constexpr float kSurelyInside = 0.65f, kDoubt = 0.02f;
  const auto colour_at = [&](int i, int j) {
    return cpu::load(&subject.image[3 * (j * subject.size() + i)]);
  };
  const Colour own = colour_at(x, y);
  if (subject.mask.at(x, y) >= kSurelyInside) return {1, own};
  const Box window = Box{x, y, x + 1, y + 1}.grown(kReach) & Box::of(cover.size);
  Colour background = own;
  float inside = kDoubt, outside = 0;
  for (int j = window.top; j < window.bottom; ++j) {
    for (int i = window.left; i < window.right; ++i) {
      const float like = likeness(own, colour_at(i, j), 1);
      if (subject.mask.at(i, j) >= kSurelyInside) inside = std::max(inside, like);
      if (cover.at(i, j) > 0 || like <= outside) continue;
      outside = like;
      background = colour_at(i, j);
    }
  }
  return {ramp(inside / (inside + outside), 0.1f, 0.4f), background};
}

// A pixel on the outline mixes the subject's old colour with the background's. Paint laid over it would leave
// a rim of the old one, so that share is taken out first.
Compositor::Paint matted(Compositor::Paint paint, Colour photo, Colour old, Colour background,
                         float strength) {
  const Colour axis = old - background;
  const float mixed =
      strength *
      std::clamp(cpu::dot(photo - background, axis) / (cpu::dot(axis, axis) + kUnlike * kUnlike), 0.f, 1.f);
  const float share = std::max(paint.cover, mixed), cover = std::min(share + 2 * mixed, 1.f);
  if (cover < kTrace) return {};
  const Colour result = share * paint.colour + (1 - share) * (photo - mixed * axis);
  return {photo + (result - photo) / cover, cover};
}

std::vector<std::uint8_t> reduced(const std::uint8_t* square, int size, int side, int threads) {
  std::vector<std::uint8_t> pixels(3 * side * side);
  cpu::resize({square, {size, size}, 3 * size}, {pixels.data(), {side, side}, 3 * side}, threads);
  return pixels;
}

Plane<float> reduced(const Plane<float>& cover, int side, int threads) {
  constexpr int kRinging = 4;  // levels
  Plane<std::uint8_t> levels(cover.size), small({side, side});
  for (std::size_t at = 0; at < levels.values.size(); ++at)
    cpu::store(&levels.values[at], 255 * cover.values[at]);
  cpu::cut(cpu::Grey{levels.values.data(), levels.size, levels.size.width}, {0, 0, levels.size.width},
           {small.values.data(), small.size, side}, threads);
  Plane<float> result(small.size);
  std::ranges::transform(small.values, result.values.begin(),
                         [](int level) { return level > kRinging ? level / 255.f : 0; });
  return result;
}

Box covered_cells(const Plane<float>& cover) {
  Box box;
  for (int y = 0; y < cover.size.height; ++y) {
    int left = 0, right = cover.size.width;
    while (left < right && cover.at(left, y) == 0) ++left;
    while (left < right && cover.at(right - 1, y) == 0) --right;
    box = box | Box{left, y, right, y + 1};
  }
  return box;
}

}  // namespace

Compositor::Compositor(const Subject& subject, const std::uint8_t* result, float keep, int threads)
    : subject_(&subject),
      enlarged_(ramp(static_cast<float>(subject.grid().step_x), 1, 2.5f)),
      shading_(enlarged_ > 0 ? std::lerp(kShadingAtKeepZero, 1.f, keep) : 0) {
  const int size = subject.size(), side = subject.square.side;
  Plane<float> cover(subject.mask.size), scratch(subject.mask.size);
  cpu::coverage(subject.mask.values.data(), cover.size, cover.values.data(), scratch.values.data());
  if (side < size) cover = reduced(cover, side, threads);

  const Grid grid = Grid::over(Box::of(subject.square), cover.size);
  const Box covered = covered_cells(cover);
  if (covered.empty() || (grid.to_photo(covered) & subject.limit).empty()) return;
  box_ = grid.to_photo(covered) & subject.limit;
  if (side < size) {
    read_cells(reduced(subject.image.data(), size, side, threads).data(),
               reduced(result, size, side, threads).data(), cover, covered, threads);
  } else {
    read_cells(subject.image.data(), result, cover, covered, threads);
  }
  across_ = taps_along(box_.left, box_.right, grid.left, grid.step_x, covered.left - 1, cells_.size.width);
  down_ = taps_along(box_.top, box_.bottom, grid.top, grid.step_y, covered.top - 1, cells_.size.height);
}

void Compositor::read_cells(const std::uint8_t* before, const std::uint8_t* after, const Plane<float>& cover,
                            Box covered, int threads) {
  const int last = cover.size.width - 1;
  const float tightening = subject_->user_mask.box.empty() ? enlarged_ : 0;
  cells_ = Plane<Cell>(covered.grown(1).size());
  cpu::parallel_for(cells_.size.height, threads, [&](std::int64_t row) {
    const int y = std::clamp(covered.top - 1 + static_cast<int>(row), 0, last);
    for (int column = 0; column < cells_.size.width; ++column) {
      const int x = std::clamp(covered.left - 1 + column, 0, last), at = 3 * (y * cover.size.width + x);
      Cell& cell = cells_.at(column, static_cast<int>(row));
      cell.behind = cell.before = cpu::load(before + at);
      const float share = cover.at(x, y);
      if (share == 0) continue;
      cell.behind *= 1 - share;
      cell.paint = cpu::load(after + at) - cell.behind;
      cell.paint[3] = share;
      cell.before[3] = 1;
      if (tightening == 0) continue;
      const Rim rim = read_rim(*subject_, cover, x, y);
      cell.paint *= std::lerp(1.f, rim.share_kept, tightening);
      cell.behind = (1 - cell.paint[3]) * rim.background;
    }
  });
}

// The filter goes from a tent, which copies a square of the photo's own scale, to a quadratic B-spline, which
// shows no grid.
std::vector<Compositor::Taps> Compositor::taps_along(int first, int last, double start, double step,
                                                     int origin, int cells) const {
  std::vector<Taps> all;
  for (int pixel = first; pixel < last; ++pixel) {
    const double along = pixel + 0.5 - start, place = along / step - origin;
    const int middle = std::clamp(static_cast<int>(place), 1, cells - 2);
    const float offset = std::clamp(static_cast<float>(place - middle - 0.5), -0.5f, 0.5f);
    const auto share = [&](float towards) {
      return std::lerp(std::max(towards, 0.f), (0.5f + towards) * (0.5f + towards) / 2, enlarged_);
    };
    const auto depth =
        static_cast<float>(std::min(along, subject_->square.side - along) / subject_->square.side);
    const float feather = ramp(depth, 0, kFeather);
    all.push_back({middle,
                   {share(-offset), 1 - share(-offset) - share(offset), share(offset)},
                   feather * feather + 1e-4f});
  }
  return all;
}

Compositor::Paint Compositor::at(int x, int y, Colour photo) const {
  const Taps &across = across_[x - box_.left], &down = down_[y - box_.top];
  if (cells_.at(across.middle, down.middle).before[3] == 0) return {};

  Colour paint{}, under{}, behind{};
  float total = 0, inside = 0, nearby = 0;
  for (int j = 0; j < 3; ++j) {
    const Cell* cells = &cells_.at(across.middle - 1, down.middle - 1 + j);
    for (int i = 0; i < 3; ++i) {
      const float share = across.shares[i] * down.shares[j];
      const float weight = share * likeness(photo, cells[i].before, enlarged_);
      paint += weight * cells[i].paint;
      under += weight * cells[i].paint[3] * cells[i].before;
      behind += weight * cells[i].behind;
      total += weight;
      inside += share * cells[i].before[3];
      nearby += share * cells[i].paint[3];
    }
  }
  if (paint[3] < kTrace * total && nearby < kTrace) return {};

  const Colour old = under / paint[3];
  Paint laid{shaded(paint / paint[3], old, photo, total),
             ramp(paint[3] / total, 0.15f * enlarged_, 1 - 0.2f * enlarged_)};
  if (const auto& [box, levels] = subject_->user_mask; !box.empty()) {
    // The user's outline is exact, so the square's only says whether there is paint.
    laid.cover = std::min(ramp(laid.cover, 0, 0.3f), levels.at(x - box.left, y - box.top) / 255.f);
  } else {
    if (laid.cover < 1 - kTrace) {
      laid = matted(laid, photo, old, behind / (total - paint[3]), enlarged_ * ramp(nearby, 0, 0.15f));
    }
    // It falls to nothing along a smooth line before the covered cells end, or their steps would show.
    laid.cover *= ramp(inside, 0.5f, 1);
  }
  return laid.cover < kTrace ? Paint{} : laid;
}

// `explained` is near 1 where the cells around have the photo's colour, and near 0 at a strong edge.
Colour Compositor::shaded(Colour colour, Colour old, Colour photo, float explained) const {
  const float was = brightness(old) + kNearBlack, is = std::max(brightness(colour), 0.f) + kNearBlack;
  const float gain =
      std::clamp(is / was, kLeastGain, kMostGainAtEdge + explained * (kMostGain - kMostGainAtEdge));
  const float shading = shading_ * gain * (brightness(photo) + kNearBlack - was) / is;
  return colour + (colour + kNearBlack) * (shading / (1 + std::abs(shading) / kDeepestShading));
}

}  // namespace zstgan::subjects
