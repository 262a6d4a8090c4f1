#include "composite/cells.h"

#include <numeric>

#include "ops/cpu/inference/sketch.h"

namespace zstgan::subjects {
namespace {

using cpu::Colour;

// The share of local contrast that lies in the finest detail, out of focus and in focus.
constexpr float kBlurred = 0.06f, kSharp = 0.16f;
constexpr float kNoise = 100;  // of that detail, in squared levels
// A subject that is out of focus gets so many times fewer cells across, and at least so many.
constexpr float kDefocusReduction = 4;
constexpr int kLeastSide = 20;

float defocus_of(const Cells& cells) {
  const Colours soft = blurred(cells.source);
  const int side = cells.size().width;
  float fine = 1e-3f, broad = 1e-3f;
  for (int y = 3; y + 3 < side; ++y) {
    for (int x = 3; x + 3 < side; ++x) {
      if (cells.masks.at(x, y)[2] < kInside) continue;
      const auto contrast = [&](const Colours& image, int reach) {
        const Colour curve = 4 * image.at(x, y) - image.at(x - reach, y) - image.at(x + reach, y) -
                             image.at(x, y - reach) - image.at(x, y + reach);
        return cpu::dot(curve, curve);
      };
      fine += std::max(contrast(cells.source, 1) - kNoise, 0.f);
      broad += contrast(soft, 3);
    }
  }
  return cpu::ramp(fine / broad, kSharp, kBlurred);
}

// The means over the rows that each new one covers, transposed.
Colours narrowed(const Colours& plane, int count) {
  const auto [width, height] = plane.size;
  Colours result({count, width});
  const float step = 1.f * height / count;
  for (int y = 0; y < count; ++y) {
    const float start = y * step, end = std::min<float>(start + step, height);
    for (int row = static_cast<int>(start); row < end; ++row) {
      const float share = (std::min(row + 1.f, end) - std::max<float>(row, start)) / step;
      for (int x = 0; x < width; ++x) result.at(y, x) += share * plane.at(x, row);
    }
  }
  return result;
}

// Takes a share of the finest detail out along one direction, and keeps the rest sharp.
[[gnu::always_inline]] inline Colours softened(const Colours& plane, float share, int dx, int dy) {
  const auto [width, height] = plane.size;
  Colours result(plane.size);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const auto pair = [&](int reach) {
        return plane.at(std::max(x - reach * dx, 0), std::max(y - reach * dy, 0)) +
               plane.at(std::min(x + reach * dx, width - 1), std::min(y + reach * dy, height - 1));
      };
      result.at(x, y) = plane.at(x, y) + share / 16 * (4 * pair(1) - pair(2) - 6 * plane.at(x, y));
    }
  }
  return result;
}

}  // namespace

Cells::Cells(cpu::Rgb photo, const Subject& subject, std::span<const std::uint8_t> result, int threads) {
  const ImageSize shape = subject.mask.size;
  Plane<float> cover(shape), scratch(shape);
  cpu::coverage(subject.mask.values.data(), shape, cover.values.data(), scratch.values.data());
  source = colours_of(subject.image.data(), shape);
  masks = generate(shape, [&](std::size_t at) {
    const float own = subject.mask.values[at];
    return Colour{own, std::max(own, subject.foreground.values[at]), cover.values[at]};
  });
  const std::size_t channels = result.size() / shape.area();
  drawn = generate(shape, [&](std::size_t at) {
    const float alpha = channels == 4 ? result[4 * at + 3] / 255.f : cover.values[at];
    Colour colour =
        (channels ? cpu::load(&result[channels * at]) : source.values[at]) - (1 - alpha) * source.values[at];
    colour[3] = alpha;
    return colour;
  });

  if (const float share = cpu::ramp(1.f * subject.crop.side / shape.width, 1.3f, 2.5f); share > 0)
    drawn = without_grid(drawn, share);
  if (const int side = subject.crop.side; side < shape.width) {
    source = colours_of(photo, subject.crop, side, threads);
    for (Colours* plane : {&drawn, &masks}) *plane = narrowed(narrowed(*plane, side), side);
  }
  // Larger cells widen the band in which the matte looks for the outline, which is wide too.
  defocus = defocus_of(*this);
  const int side = std::max<int>(kLeastSide, size().width / std::pow(kDefocusReduction, defocus));
  for (Colours* plane : {&source, &drawn, &masks}) {
    if (side < plane->size.width) *plane = narrowed(narrowed(*plane, side), side);
  }
}

template <class T>
Plane<T> part_map(const Subject& subject, std::span<const T> values, ImageSize size) {
  const int side = subject.size() / cpu::kPartStride;
  Plane<T> coarse({side, side}), map(size);
  for (std::size_t at = 0; at < subject.parts.size(); ++at)
    coarse.values[at % coarse.values.size()] += values[at / coarse.values.size()] * subject.parts[at];
  const float step = 1.f * side / size.width;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x)
      map.at(x, y) = bilinear(coarse, (x + 0.5f) * step - 0.5f, (y + 0.5f) * step - 0.5f);
  }
  return map;
}

template Plane<float> part_map(const Subject&, std::span<const float>, ImageSize);
template Colours part_map(const Subject&, std::span<const Colour>, ImageSize);

std::vector<Colour> part_sums(const Subject& subject, const Colours& plane, const Plane<float>& weights) {
  const int side = subject.size() / cpu::kPartStride;
  Colours coarse({side, side});
  for (int y = 0; y < plane.size.height; ++y) {
    for (int x = 0; x < plane.size.width; ++x) {
      Colour value = plane.at(x, y);
      value[3] = 1;
      coarse.at(x * side / plane.size.width, y * side / plane.size.height) += weights.at(x, y) * value;
    }
  }
  std::vector<Colour> sums;
  for (auto shares = subject.parts.begin(); shares != subject.parts.end(); shares += side * side)
    sums.push_back(std::inner_product(coarse.values.begin(), coarse.values.end(), shares, Colour{}));
  return sums;
}

Colours without_grid(const Colours& plane, float share) {
  return softened(softened(plane, share, 1, 0), share, 0, 1);
}

Colours eroded(const Colours& plane) {
  const auto [width, height] = plane.size;
  Colours result(plane.size);
  std::vector<Colour> line(width);
  for (int y = 0; y < height; ++y) {
    const Colour *above = &plane.at(0, std::max(y - 1, 0)),
                 *below = &plane.at(0, std::min(y + 1, height - 1));
    for (int x = 0; x < width; ++x) line[x] = cpu::least(plane.at(x, y), cpu::least(above[x], below[x]));
    for (int x = 0; x < width; ++x)
      result.at(x, y) =
          cpu::least(line[x], cpu::least(line[std::max(x - 1, 0)], line[std::min(x + 1, width - 1)]));
  }
  return result;
}

}  // namespace zstgan::subjects
