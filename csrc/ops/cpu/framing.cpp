// Layout: [H, W, 3] bytes. Each output row is made on its own, first down the columns, which vectorises, and
// then along the one row that is left. So nothing of a picture's size is ever allocated.
#include "ops/cpu/framing.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "ops/cpu/parallel.h"
#include "ops/cpu/taps.h"

namespace zstgan::cpu {
namespace {

using std::int64_t;

std::string describe(PictureSize size) {
  return std::to_string(size.width) + " x " + std::to_string(size.height);
}

std::uint8_t to_level(float value) { return static_cast<std::uint8_t>(std::clamp(value, 0.f, 255.f) + 0.5f); }

// Resizes the middle `span` of `photo`.
void resample(Rgb photo, PictureSize span, WritableRgb output, int threads) {
  const std::vector<Taps> across = make_taps(photo.size.width, span.width, output.size.width);
  const std::vector<Taps> down = make_taps(photo.size.height, span.height, output.size.height);
  parallel_for(output.size.height, useful_threads(threads, span.area()), [&](int64_t y) {
    std::vector<float> line(3 * static_cast<std::size_t>(photo.size.width));
    int source_y = down[y].first;
    for (const float weight : down[y].weights) {
      const std::uint8_t* source = photo.row(source_y++);
      for (std::size_t at = 0; at < line.size(); ++at) line[at] += weight * source[at];
    }
    std::uint8_t* target = output.row(y);
    for (const auto& [first, weights] : across) {
      float sums[3] = {};
      for (std::size_t tap = 0; tap < weights.size(); ++tap) {
        for (int c = 0; c < 3; ++c) sums[c] += weights[tap] * line[3 * (first + tap) + c];
      }
      for (const float sum : sums) *target++ = to_level(sum);
    }
  });
}

}  // namespace

void check_picture_size(PictureSize photo) {
  const auto [shorter, longer] = std::minmax(photo.width, photo.height);
  const auto refuse = [&](const std::string& rule) {
    throw std::invalid_argument("It has " + describe(photo) + " pixels, and a picture " + rule + ".");
  };
  if (shorter < 1) refuse("must not be empty");
  if (photo.area() > kMostPixels) {
    refuse("may have at most " + std::to_string(kMostPixels / 1'000'000) + " million");
  }
  if (longer > int64_t{kMostElongation} * shorter) {
    refuse("may be at most " + std::to_string(kMostElongation) + " times as long as it is wide");
  }
}

PictureSize network_size(PictureSize photo, int short_side, int stride) {
  check_picture_size(photo);
  if (short_side < 1 || stride < 1) throw std::invalid_argument("The size must be positive.");
  const double scale = static_cast<double>(short_side) / std::min(photo.width, photo.height);
  // Normalisation needs more than one position at the coarsest layer.
  const auto fit = [&](int side) { return stride * std::max(2.0, std::round(side * scale / stride)); };
  const double width = fit(photo.width), height = fit(photo.height);
  if (width * height > kMostNetworkPixels) {
    throw std::invalid_argument("At size " + std::to_string(short_side) + " the networks would run on over " +
                                std::to_string(kMostNetworkPixels) + " pixels. Choose a smaller size.");
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

void resize(Rgb photo, WritableRgb resized, int threads) { resample(photo, photo.size, resized, threads); }

void centre_square(Rgb photo, WritableRgb square, int threads) {
  const int side = std::min(photo.size.width, photo.size.height);
  resample(photo, {side, side}, square, threads);
}

}  // namespace zstgan::cpu
