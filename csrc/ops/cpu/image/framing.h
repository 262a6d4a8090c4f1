// Brings a photo to the scale that the networks were trained for, and their result back to the photo's.
//
//   small  = resize(photo) to network_size(photo.size, architecture.size, plan.stride)
//   result = the networks on small
//   output = restore(photo, small, result)
//
// The caller allocates every image, and outputs overlap no input. Results do not depend on the thread
// count. Sizes that do not fit throw std::invalid_argument, with a message for the user.
#pragma once

#include <cstdint>

namespace zstgan::cpu {

constexpr std::int64_t kMostPixels = 250'000'000;
constexpr int kMostElongation = 32;  // long side over short side
constexpr std::int64_t kMostNetworkPixels = 4096 * 2048;

struct ImageSize {
  int width;
  int height;

  std::int64_t area() const { return std::int64_t{width} * height; }
  bool operator==(const ImageSize&) const = default;
};

// Borrowed 8-bit pixels, top row first.
template <class Byte, int Channels>
struct PixelView {
  Byte* pixels;
  ImageSize size;
  std::int64_t row_bytes;  // Channels * width, unless rows are padded

  Byte* row(std::int64_t y) const { return pixels + y * row_bytes; }
};
using Rgb = PixelView<const std::uint8_t, 3>;
using WritableRgb = PixelView<std::uint8_t, 3>;
using Grey = PixelView<const std::uint8_t, 1>;
using WritableGrey = PixelView<std::uint8_t, 1>;

// Its top left corner may lie outside the image.
struct Square {
  int x;
  int y;
  int side;

  bool operator==(const Square&) const = default;
};

// Throws if a photo of this size is empty or past the limits above.
void check_image_size(ImageSize photo);

// The photo's shape with a short side of about `short_side`, and both sides multiples of `stride`.
ImageSize network_size(ImageSize photo, int short_side, int stride);

// Bicubic, with antialiasing. At the photo's own size it copies.
void resize(Rgb photo, WritableRgb resized, int threads);

// What the visual encoder sees: the largest square in the middle of the photo, resized.
void centre_crop(Rgb photo, WritableRgb square, int threads);

// A square of the photo, resized. Where it overhangs, the photo's edge repeats.
void crop(Rgb photo, Square square, WritableRgb output, int threads);
void crop(Grey photo, Square square, WritableGrey output, int threads);

// `result` at the photo's size, with the photo's fine detail. Where `result` is within a few levels of
// `small`, the output has the photo's own pixels. For a photo of the size of `small`, it is `result`.
void restore(Rgb photo, Rgb small, Rgb result, WritableRgb output, int threads);

}  // namespace zstgan::cpu
