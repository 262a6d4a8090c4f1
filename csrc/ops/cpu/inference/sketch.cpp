// Layout: planes of [H, W] floats, until the last pass interleaves them. Each filter does its work at full
// size down the columns, which vectorises, and along the rows only once the plane is small.
#include "ops/cpu/inference/sketch.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace zstgan::cpu {
namespace {

using std::int64_t;

constexpr float kDeepMark = 1.2f;

// Applies combine(before, own, after) down the columns and then along the rows, and combine(own, beside) at
// either end. y may be x.
template <class Combine>
void filter_3x3(const float* x, ImageSize size, float* y, float* scratch, Combine combine) {
  const int64_t width = size.width, area = size.area();
  if (size.height == 1) std::copy_n(x, area, scratch);
  for (int64_t at = 0; at < width && size.height > 1; ++at) {
    scratch[at] = combine(x[at], x[at + width]);
    scratch[area - 1 - at] = combine(x[area - 1 - at], x[area - 1 - at - width]);
  }
  for (int64_t at = width; at < area - width; ++at)
    scratch[at] = combine(x[at - width], x[at], x[at + width]);

  if (width == 1) std::copy_n(scratch, area, y);
  for (int64_t row = 0; row < size.height && width > 1; ++row, scratch += width, y += width) {
    y[0] = combine(scratch[0], scratch[1]);
    for (int64_t at = 1; at < width - 1; ++at) y[at] = combine(scratch[at - 1], scratch[at], scratch[at + 1]);
    y[width - 1] = combine(scratch[width - 1], scratch[width - 2]);
  }
}

constexpr auto kMean = [](auto... values) { return (values + ...) * (1.f / sizeof...(values)); };
constexpr auto kLargest = [](float largest, auto... others) {
  return ((largest = std::max(largest, others)), ...);
};

// The means of value(at) over squares of Factor pixels. `line` has room for a row.
template <int Factor, class Value>
void pool(ImageSize size, Value value, float* __restrict pooled, float* __restrict line) {
  const int64_t width = size.width;
  for (int64_t top = 0; top < size.height; top += Factor) {
    std::fill_n(line, width, 0.f);
    for (int64_t y = top; y < top + Factor; ++y) {
      for (int64_t x = 0; x < width; ++x) line[x] += value(y * width + x);
    }
    for (int64_t x = 0; x < width; x += Factor) {
      *pooled++ = std::accumulate(line + x, line + x + Factor, 0.f) / (Factor * Factor);
    }
  }
}

// Bilinear, with pixel centres aligned: calls blend(output, first source, second source, the second's share).
template <int Factor, class Blend>
void stretch(int64_t sources, Blend blend) {
  for (int at = 0; at < Factor / 2; ++at) {
    blend(at, 0, 0, 0.f);
    blend(sources * Factor - 1 - at, sources - 1, sources - 1, 0.f);
  }
  for (int64_t source = 0; source + 1 < sources; ++source) {
    for (int at = 0; at < Factor; ++at) {
      blend(source * Factor + Factor / 2 + at, source, source + 1, (at + 0.5f) / Factor);
    }
  }
}

template <int Factor, class Value>
void blur(ImageSize size, Value value, float* blurred, float* scratch) {
  const ImageSize small{size.width / Factor, size.height / Factor};
  const int64_t width = size.width;
  float *pooled = scratch, *wide = scratch + small.area();
  pool<Factor>(size, value, pooled, wide);
  filter_3x3(pooled, small, pooled, wide, kMean);
  for (int64_t y = 0; y < small.height; ++y, pooled += small.width) {
    stretch<Factor>(small.width, [&](int64_t x, int64_t a, int64_t b, float share) {
      wide[y * width + x] = pooled[a] + share * (pooled[b] - pooled[a]);
    });
  }
  stretch<Factor>(small.height, [&](int64_t y, int64_t a, int64_t b, float share) {
    const float *first = wide + a * width, *second = wide + b * width;
    for (int64_t x = 0; x < width; ++x) blurred[y * width + x] = first[x] + share * (second[x] - first[x]);
  });
}

struct Planes {
  static constexpr int kCount = 8;
  float *cover, *nearby, *tone, *fine, *broad, *sums, *weights, *scratch;
};

// Moves the shading that is finer than Factor out of the tone, and evens its contrast.
template <int Factor>
void split_band(ImageSize size, const Planes& planes, float* band) {
  const float *cover = planes.cover, *nearby = planes.nearby;
  float *tone = planes.tone, *sums = planes.sums, *weights = planes.weights;
  const int64_t area = size.area();
  blur<Factor>(size, [=](int64_t at) { return tone[at] * cover[at]; }, sums, planes.scratch);
  blur<Factor>(size, [=](int64_t at) { return cover[at]; }, weights, planes.scratch);
  for (int64_t at = 0; at < area; ++at) {
    const float smooth = sums[at] / (weights[at] + 1e-3f);
    band[at] = (tone[at] - smooth) * cover[at];
    tone[at] = smooth;
  }
  blur<kSketchStride>(size, [=](int64_t at) { return band[at] * band[at]; }, sums, planes.scratch);
  for (int64_t at = 0; at < area; ++at) band[at] /= std::sqrt(sums[at] / (nearby[at] + 1e-3f) + 0.005f);
}

void read_tone(Rgb image, float* tone) {
  static const auto by_sum = [] {
    std::array<float, 3 * 255 + 1> table{};
    for (std::size_t sum = 0; sum < table.size(); ++sum) table[sum] = std::log(sum / 765.f + 0.12f);
    return table;
  }();
  for (int y = 0; y < image.size.height; ++y) {
    const std::uint8_t* pixel = image.row(y);
    for (int x = 0; x < image.size.width; ++x, pixel += 3) *tone++ = by_sum[pixel[0] + pixel[1] + pixel[2]];
  }
}

void interleave(Rgb image, const Planes& planes, float keep, float* sketch) {
  for (int64_t y = 0, at = 0; y < image.size.height; ++y) {
    const std::uint8_t* pixel = image.row(y);
    for (int x = 0; x < image.size.width; ++x, ++at, pixel += 3, sketch += kSketchChannels) {
      const float fine = planes.fine[at], cover = planes.cover[at];
      sketch[0] = keep * fine + (1 - keep) * std::min(fine + kDeepMark, 0.f);
      sketch[1] = keep * keep * planes.broad[at];
      for (int c = 0; c < 3; ++c) sketch[2 + c] = (pixel[c] * (1 / 127.5f) - 1) * (1 - cover);
      sketch[5] = 2 * cover - 1;
    }
  }
}

}  // namespace

void coverage(const float* mask, ImageSize size, float* cover, float* scratch) {
  // In this order, NaN gives 0.
  std::transform(mask, mask + size.area(), cover,
                 [](float value) { return std::min(1.f, std::max(0.f, (value - 0.25f) / 0.4f)); });
  filter_3x3(cover, size, cover, scratch, kLargest);
  filter_3x3(cover, size, cover, scratch, kMean);
}

void move_to_rings(const FeatureMap& shares, std::span<const std::vector<int>> rings, float share) {
  if (rings.empty() || share <= 0) return;
  constexpr double kReach = 1.2;  // radii
  const auto for_each_cell = [&](auto visit) {
    for (int64_t y = 0; y < shares.height; ++y) {
      for (int64_t x = 0; x < shares.width; ++x) {
        const std::span cell(shares.at(y, x), shares.pitch);
        visit(x / 32.0, y / 32.0, cell, std::accumulate(cell.begin(), cell.end(), 0.f));
      }
    }
  };
  const auto mean_of = [&](auto value) {
    double sum = 0, total = 0;
    for_each_cell([&](double x, double y, auto, float cover) {
      sum += (cover + 1e-5) * value(x, y);
      total += cover + 1e-5;
    });
    return sum / total;
  };
  const double x0 = mean_of([](double x, double) { return x; }),
               y0 = mean_of([](double, double y) { return y; });
  const double xx = mean_of([&](double x, double) { return (x - x0) * (x - x0); }) + 2e-4,
               xy = mean_of([&](double x, double y) { return (x - x0) * (y - y0); }),
               yy = mean_of([&](double, double y) { return (y - y0) * (y - y0); }) + 2e-4, slope = xy / xx;
  for_each_cell([&](double x, double y, std::span<float> cell, float cover) {
    const double radius =
        std::hypot((x - x0) / std::sqrt(xx), (y - y0 - slope * (x - x0)) / std::sqrt(yy - slope * xy)) / 2;
    const double place = std::clamp(radius * rings.size() / kReach - 0.5, 0.0, rings.size() - 1.0);
    for (float& part : cell) part *= 1 - share;
    for (std::size_t ring = 0; ring < rings.size(); ++ring) {
      const double weight = share * cover * std::max(1 - std::abs(place - ring), 0.0) / rings[ring].size();
      for (const int part : rings[ring]) {
        if (0 <= part && part < shares.pitch) cell[part] += static_cast<float>(weight);
      }
    }
  });
}

Sketcher::Drawing Sketcher::draw(Rgb image, const float* mask, std::span<const float> parts, float keep) {
  const ImageSize size = image.size;
  float* const memory = planes_.reserve(Planes::kCount * size.area());
  const auto plane = [&](int index) { return memory + index * size.area(); };
  const Planes planes{plane(0), plane(1), plane(2), plane(3), plane(4), plane(5), plane(6), plane(7)};
  const auto cover_at = [cover = planes.cover](int64_t at) { return cover[at]; };

  coverage(mask, size, planes.cover, planes.scratch);
  blur<kSketchStride>(size, cover_at, planes.nearby, planes.scratch);
  read_tone(image, planes.tone);
  split_band<2>(size, planes, planes.fine);
  split_band<8>(size, planes, planes.broad);
  const FeatureMap sketch{sketch_.reserve(kSketchChannels * size.area()), size.height, size.width,
                          kSketchChannels};
  interleave(image, planes, keep, sketch.values);

  const int64_t rows = size.height / kPartStride, columns = size.width / kPartStride, cells = rows * columns;
  const FeatureMap shares{shares_.reserve(std::ssize(parts)), rows, columns, std::ssize(parts) / cells};
  pool<kPartStride>(size, cover_at, planes.sums, planes.scratch);
  for (int64_t cell = 0; cell < cells; ++cell) {
    for (int64_t part = 0; part < shares.pitch; ++part) {
      shares.at(0, cell)[part] = parts[part * cells + cell] * planes.sums[cell];
    }
  }
  return {planes.cover, planes.nearby, sketch, shares};
}

}  // namespace zstgan::cpu
