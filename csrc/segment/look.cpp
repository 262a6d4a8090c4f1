#include "segment/look.h"

#include <stdexcept>

#include "ops/cpu/inference/sketch.h"

namespace zstgan::subjects {
namespace {

using std::int64_t;

constexpr double kScanSide = 1.5;  // in sides of a square, for a photo that is square too
// Long sides over short ones, on which photos of usual shapes are scanned.
constexpr double kScanAspects[] = {1, 1.4, 16 / 9.0}, kMostStretch = 1.2;

int64_t cells_in(ImageSize size) { return size.area() / (cpu::kPartStride * cpu::kPartStride); }

// There are few, so that photos share a GPU's batches and graphs.
ImageSize scan_size(ImageSize photo, int square) {
  double width = photo.width, height = photo.height;
  double& longer = width > height ? width : height;
  const double shorter = std::min(width, height), aspect = longer / shorter;
  const auto stretch = [&](double usual) { return std::max(usual / aspect, aspect / usual); };
  if (const double usual = std::ranges::min(kScanAspects, {}, stretch); stretch(usual) <= kMostStretch) {
    longer = usual * shorter;
  }
  const double scale = square * std::min(kScanSide / std::sqrt(width * height), kLongestScan / longer);
  const auto fit = [&](double side) {
    return kSegmenterStride * std::max(static_cast<int>(std::lround(side * scale / kSegmenterStride)), 1);
  };
  return {fit(width), fit(height)};
}

std::vector<float> findings(const Segmenter& segmenter, std::span<const std::uint8_t> pixels, int count,
                            ImageSize size) {
  std::vector<float> packed = segmenter.run(pixels, count, size);
  if (std::ssize(packed) != count * (size.area() + (segmenter.parts + 1) * cells_in(size))) {
    throw std::invalid_argument(
        "The segmenter's output does not have the shape that the model's manifest says.");
  }
  return packed;
}

}  // namespace

Plane<float> scan(cpu::Rgb photo, const Segmenter& segmenter, int threads) {
  Plane<float> mask;
  mask.size = scan_size(photo.size, segmenter.size);
  std::vector<std::uint8_t> pixels(3 * mask.size.area());
  cpu::resize(photo, {pixels.data(), mask.size, 3 * mask.size.width}, threads);
  mask.values = findings(segmenter, pixels, 1, mask.size);
  mask.values.resize(mask.size.area());
  return mask;
}

std::vector<Subject> look_at(cpu::Rgb photo, std::span<const Square> squares, const Segmenter& segmenter,
                             int threads) {
  if (squares.empty()) return {};
  const ImageSize size{segmenter.size, segmenter.size};
  const int64_t count = std::ssize(squares), bytes = 3 * size.area();
  std::vector<std::uint8_t> pixels(count * bytes);
  for (int64_t n = 0; n < count; ++n)
    cpu::cut(photo, squares[n], {&pixels[n * bytes], size, 3 * size.width}, threads);
  const std::vector<float> packed = findings(segmenter, pixels, static_cast<int>(count), size);

  std::vector<Subject> subjects(count);
  for (int64_t n = 0; n < count; ++n) {
    const float *mask = &packed[packed.size() / count * n], *parts = mask + size.area();
    const float* confidence = parts + segmenter.parts * cells_in(size);
    Subject& subject = subjects[n];
    subject.square = squares[n];
    subject.limit = Box::of(photo.size);
    subject.photo = photo.size;
    subject.image.assign(&pixels[n * bytes], &pixels[n * bytes] + bytes);
    subject.mask.size = size;
    subject.mask.values.assign(mask, parts);
    subject.mask.clear_outside(subject.grid().from_photo(subject.limit));
    subject.parts.assign(parts, confidence);
    subject.confidence = *confidence;
  }
  return subjects;
}

}  // namespace zstgan::subjects
