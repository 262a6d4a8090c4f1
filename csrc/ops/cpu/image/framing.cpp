// Layout: [H, W, 3] bytes. Each output row is made on its own, first down the columns, which vectorises, and
// then along the one row that is left. So nothing of an image's size is ever allocated.
#include "ops/cpu/image/framing.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "ops/cpu/image/colour.h"
#include "ops/cpu/image/taps.h"
#include "ops/cpu/parallel.h"
#include "ops/cpu/simd/table.h"

namespace zstgan::cpu {
namespace {

using std::int64_t;

std::string describe(ImageSize size) {
  return std::to_string(size.width) + " x " + std::to_string(size.height);
}

// Resizes the `span` of `photo` that starts at (left, top).
template <int C>
void resample(PixelView<const std::uint8_t, C> photo, double left, double top, ImageSize span,
              PixelView<std::uint8_t, C> output, int threads) {
  const std::vector<Taps> across = make_taps(photo.size.width, left, span.width, output.size.width);
  const std::vector<Taps> down = make_taps(photo.size.height, top, span.height, output.size.height);
  const int start = across.front().first;
  const std::size_t columns = across.back().first + across.back().weights.size() - start;
  threads = useful_threads(threads, std::max(span.area(), output.size.area()));
  std::vector<float> lines(threads * C * (columns + 1));  // A pixel is loaded as a whole vector.
  split_up(output.size.height, threads, [&](int64_t y, int64_t worker) {
    float* line = &lines[worker * C * (columns + 1)];
    inference_kernels().weigh_rows(photo.row(down[y].first) + C * start, photo.row_bytes,
                                   down[y].weights.data(), std::ssize(down[y].weights), C * columns, line);
    std::uint8_t* target = output.row(y);
    for (const auto& [first, weights] : across) {
      std::conditional_t<C == 3, Colour, float> sum{}, value;
      for (std::size_t tap = 0; tap < weights.size(); ++tap) {
        std::memcpy(&value, &line[C * (first - start + tap)], sizeof value);
        sum += weights[tap] * value;
      }
      store(target, sum);
      target += C;
    }
  });
}

}  // namespace

void check_image_size(ImageSize photo) {
  const auto [shorter, longer] = std::minmax(photo.width, photo.height);
  const auto refuse = [&](const std::string& rule) {
    throw std::invalid_argument("It has " + describe(photo) + " pixels, and an image " + rule + ".");
  };
  if (shorter < 1) refuse("must not be empty");
  if (photo.area() > kMostPixels) {
    refuse("may have at most " + std::to_string(kMostPixels / 1'000'000) + " million");
  }
  if (longer > int64_t{kMostElongation} * shorter) {
    refuse("may be at most " + std::to_string(kMostElongation) + " times as long as it is wide");
  }
}

ImageSize network_size(ImageSize photo, int short_side, int stride) {
  check_image_size(photo);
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

void resize(Rgb photo, WritableRgb resized, int threads) {
  resample(photo, 0, 0, photo.size, resized, threads);
}

void centre_crop(Rgb photo, WritableRgb square, int threads) {
  const int side = std::min(photo.size.width, photo.size.height);
  resample(photo, (photo.size.width - side) / 2.0, (photo.size.height - side) / 2.0, {side, side}, square,
           threads);
}

void crop(Rgb photo, Square square, WritableRgb output, int threads) {
  resample(photo, square.x, square.y, {square.side, square.side}, output, threads);
}

void crop(Grey photo, Square square, WritableGrey output, int threads) {
  resample(photo, square.x, square.y, {square.side, square.side}, output, threads);
}

}  // namespace zstgan::cpu
