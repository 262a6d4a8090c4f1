// A cascade, as in a Laplacian pyramid of generators (Denton et al., 2015), but with one generator: its
// result is doubled in size, and drawn again as if it were the photo. Only the finest band of the change is
// kept. Tiles would not do, since the generator fans petals out from the middle of each.
#include "composite/detail.h"

#include "composite/cells.h"
#include "ops/cpu/inference/sketch.h"

namespace zstgan::subjects {
namespace {

using cpu::Colour;
using cpu::kPartStride;
using cpu::ramp;

// For each doubling. The generator draws whole petals at any scale, which at the finest would look creased.
constexpr float kGains[] = {1, 0.7f};
// The enlargements to the photo's scale that are worth the first doubling, and the dearer second one.
constexpr float kLeastFirst = 1.8f, kLeastSecond = 2.5f;
constexpr float kMovedEdge = 60;  // in levels: a change so large has moved an edge, not sharpened it
// In levels: the most that a texture may gain. Over a wide area, the generator's looks knitted.
constexpr float kTexture = 10;
constexpr Colour kColourLanes{1, 1, 1, 0};

// Each row at twice its length. The result is transposed.
Colours widened(const Colours& plane) {
  const auto [width, height] = plane.size;
  const Colour taps = catmull_rom(0.75f);
  Colours result({height, 2 * width});
  for (int x = 0; x < 2 * width; ++x) {
    const auto column = [&](int tap) {
      return std::clamp(x / 2 + (x % 2 ? 2 - tap : tap - 2), 0, width - 1);
    };
    for (int y = 0; y < height; ++y) {
      for (int tap = 0; tap < 4; ++tap) result.at(y, x) += taps[tap] * plane.at(column(tap), y);
    }
  }
  return result;
}

Colours doubled(const Colours& plane) { return widened(widened(plane)); }

// The parts as the generator laid them out, at `side` cells across.
std::vector<float> drawn_parts(const Subject& subject, float keep, std::span<const std::vector<int>> rings,
                               int side) {
  const int count = static_cast<int>(subject.part_count()), cells = side * side,
            own_side = subject.size() / kPartStride;
  const auto sample = [&](const float* plane, int plane_side, int cell) {
    const float step = 1.f * plane_side / side;
    return bilinear(plane, {plane_side, plane_side}, (cell % side + 0.5f) * step - 0.5f,
                    (cell / side + 0.5f) * step - 0.5f);
  };
  const auto cover = [&](int cell) {
    return 1e-3f + sample(subject.mask.values.data(), subject.size(), cell);
  };
  std::vector<float> shares(cells * count), parts(shares.size());
  for (int at = 0; at < cells * count; ++at)
    shares[at] =
        cover(at / count) * sample(&subject.parts[at % count * own_side * own_side], own_side, at / count);
  cpu::move_to_rings({shares.data(), side, side, count}, rings, 1 - 2 * keep);
  for (int at = 0; at < cells * count; ++at)
    parts[at % count * cells + at / count] = shares[at] / cover(at / count);
  return parts;
}

// The finest band of what the generator changes in `image`, whose spare lane is the drawing's alpha.
Colours sharpening_of(const Colours& image, std::vector<float> parts, const Draw& draw) {
  Subject crop;
  crop.parts = std::move(parts);
  crop.image.resize(3 * image.values.size());
  crop.mask = generate(image.size, [&](std::size_t at) {
    cpu::store(&crop.image[3 * at], image.values[at]);
    return std::clamp(image.values[at][3], 0.f, 1.f);
  });
  const std::vector<std::uint8_t> result = draw(std::move(crop));
  Colours changes = generate(image.size, [&](std::size_t at) {
    const Colour change = (cpu::load(&result[4 * at]) - image.values[at]) * kColourLanes;
    const Colour hue = (change - brightness(change)) * kColourLanes;
    const float moved = (cpu::dot(hue, hue) + 0.1f * cpu::dot(change, change)) / (kMovedEdge * kMovedEdge);
    return ramp(image.values[at][3], 0.7f, 1) / (1 + moved * moved) * (change + Colour{0, 0, 0, 1});
  });
  const Colours broad = doubled(smoothed(halved(changes)));
  for (std::size_t at = 0; at < changes.values.size(); ++at) {
    Colour& change = changes.values[at];
    change = (change - change[3] / (std::abs(broad.values[at][3]) + 1e-3f) * broad.values[at]) * kColourLanes;
    change[3] = cpu::dot(change, change) / 3;
  }
  const Colours power = smoothed(halved(changes));
  for (std::size_t at = 0; at < changes.values.size(); ++at) {
    const int x = static_cast<int>(at % image.size.width), y = static_cast<int>(at / image.size.width);
    changes.values[at] *= kColourLanes * kTexture / std::max(std::sqrt(power.at(x / 2, y / 2)[3]), kTexture);
  }
  return changes;
}

}  // namespace

Detail draw_detail(const Subject& subject, std::span<const std::uint8_t> result, float keep,
                   std::span<const std::vector<int>> rings, const Draw& draw) {
  const auto is_soft = [&](ImageSize size) {
    return subject.crop.side >= (size == subject.mask.size ? kLeastFirst : kLeastSecond) * size.width;
  };
  const float share = ramp(keep, kDetailFrom, 0.35f);
  // A generator with no alpha is not told `keep`, and would draw something else.
  if (share == 0 || !is_soft(subject.mask.size) || result.size() != 4 * subject.mask.values.size()) return {};

  Colours image =
      without_grid(generate(subject.mask.size,
                            [&](std::size_t at) {
                              return cpu::load(&result[4 * at]) + Colour{0, 0, 0, result[4 * at + 3] / 255.f};
                            }),
                   1);
  Colours added(image.size);
  for (const float gain : kGains) {
    if (!is_soft(image.size)) break;
    image = doubled(image);
    added = doubled(added);
    const Colours band =
        sharpening_of(image, drawn_parts(subject, keep, rings, image.size.width / kPartStride), draw);
    for (std::size_t at = 0; at < band.values.size(); ++at) {
      image.values[at] += gain * band.values[at];
      added.values[at] += gain * band.values[at];
    }
  }
  Detail detail{added.size, std::vector<std::uint8_t>(3 * added.values.size())};
  for (std::size_t at = 0; at < added.values.size(); ++at)
    cpu::store(&detail.levels[3 * at], Detail::kNone + share * added.values[at]);
  return detail;
}

}  // namespace zstgan::subjects
