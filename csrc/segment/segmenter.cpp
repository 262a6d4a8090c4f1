#include "segment/segmenter.h"

#include <stdexcept>

#include "ops/cpu/inference/sketch.h"
#include "ops/cpu/parallel.h"
#include "segment/colour_model.h"

namespace zstgan::subjects {
namespace {

using std::int64_t;

constexpr double kScanSide = 1.5;  // in sides of a crop, for a photo that is square too
// Long sides over short ones, on which photos of usual shapes are scanned.
constexpr double kScanAspects[] = {1, 1.4, 16 / 9.0}, kMostStretch = 1.2;
constexpr int kBoxPlanes = 5;
constexpr std::size_t kMostCropsAtOnce = 16;

int64_t cells_in(ImageSize size) { return size.area() / (cpu::kPartStride * cpu::kPartStride); }

int64_t floats_before_boxes(const Segmenter& segmenter, ImageSize size) {
  return size.area() + (segmenter.parts + 1) * cells_in(size);
}

std::vector<float> forward(const Segmenter& segmenter, std::span<const std::uint8_t> pixels, int count,
                           ImageSize size) {
  std::vector<float> packed = segmenter.run(pixels, count, size);
  const int64_t boxes = std::ssize(packed) - count * floats_before_boxes(segmenter, size);
  if (boxes != 0 && boxes != count * kBoxPlanes * cells_in(size)) {
    throw std::invalid_argument(
        "The segmenter's output does not have the shape that the model's manifest says.");
  }
  return packed;
}

}  // namespace

// There are few sizes, so that photos share a GPU's batches and graphs.
ImageSize scan_size(Box area, const Segmenter& segmenter, double zoom) {
  double width = area.width(), height = area.height();
  double& longer = width > height ? width : height;
  const double shorter = std::min(width, height), aspect = longer / shorter;
  const auto stretch = [&](double usual) { return std::max(usual / aspect, aspect / usual); };
  if (const double usual = std::ranges::min(kScanAspects, {}, stretch); stretch(usual) <= kMostStretch) {
    longer = usual * shorter;
  }
  const double scale =
      segmenter.size * std::min(zoom * kScanSide / std::sqrt(width * height), kLongestScan / longer);
  const auto fit = [&](double side) {
    return kSegmenterStride * std::max(static_cast<int>(std::lround(side * scale / kSegmenterStride)), 1);
  };
  return {fit(width), fit(height)};
}

Scan resized(cpu::Rgb photo, Box area, ImageSize size, int threads) {
  Scan result{Grid::over(area, size), std::vector<std::uint8_t>(3 * size.area()), Plane<float>(size), {}};
  cpu::resize({photo.row(area.top) + 3 * area.left, area.size(), photo.row_bytes},
              {result.image.data(), size, 3 * size.width}, threads);
  return result;
}

Scan scan(cpu::Rgb photo, Box area, ImageSize size, const Segmenter& segmenter, int threads) {
  Scan result = resized(photo, area, size, threads);
  const std::vector<float> packed = forward(segmenter, result.image, 1, size);
  std::copy_n(packed.begin(), size.area(), result.mask.values.begin());
  apply_colour_model(result.image.data(), result.mask);
  result.boxes.assign(packed.begin() + floats_before_boxes(segmenter, size), packed.end());
  return result;
}

std::vector<Subject> segment_crops(cpu::Rgb photo, std::span<const Square> crops, const Segmenter& segmenter,
                                   int threads) {
  const ImageSize size{segmenter.size, segmenter.size};
  const int64_t bytes = 3 * size.area();
  std::vector<Subject> subjects;
  while (subjects.size() < crops.size()) {
    const int count = static_cast<int>(std::min(crops.size() - subjects.size(), kMostCropsAtOnce));
    const std::span batch = crops.subspan(subjects.size(), count);
    std::vector<std::uint8_t> pixels(count * bytes);
    for (int n = 0; n < count; ++n)
      cpu::crop(photo, batch[n], {&pixels[n * bytes], size, 3 * size.width}, threads);
    const std::vector<float> packed = forward(segmenter, pixels, count, size);

    subjects.resize(subjects.size() + count);
    cpu::for_each_image(count, threads, [&](int64_t n, int64_t, int) {
      const float *mask = &packed[packed.size() / count * n], *parts = mask + size.area();
      const float* confidence = parts + segmenter.parts * cells_in(size);
      Subject& subject = subjects[subjects.size() - count + n];
      subject.crop = batch[n];
      subject.limit = Box::of(photo.size);
      subject.photo = photo.size;
      subject.image.assign(&pixels[n * bytes], &pixels[n * bytes] + bytes);
      subject.mask.size = size;
      subject.mask.values.assign(mask, parts);
      apply_colour_model(subject.image.data(), subject.mask);
      subject.foreground = subject.mask;
      subject.mask.clear_outside(subject.grid().from_photo(subject.limit));
      subject.parts.assign(parts, confidence);
      subject.confidence = *confidence;
      subject.boxes.assign(confidence + cells_in(size), mask + packed.size() / count);
    });
  }
  return subjects;
}

}  // namespace zstgan::subjects
