// Layout: a task is a band of rows and a slice of the channels, and holds only the rows under its filter.
//
// The expansion is computed straight into those rows. So the widest map of a block, which would not fit in a
// core's cache, never exists.
#include "ops/cpu/inference/depthwise.h"

#include <algorithm>

#include "ops/cpu/parallel.h"
#include "ops/cpu/simd/table.h"

namespace zstgan::cpu {

using std::int64_t;

Depthwise::Depthwise(const ConvolutionShape& shape, std::span<const float> weights, Epilogue epilogue)
    : shape_(shape),
      weights_(shape.kernel * shape.kernel * padded(shape.outputs)),
      epilogue_(std::move(epilogue)) {
  const int64_t taps = shape.kernel * shape.kernel;
  for (int64_t at = 0; at < taps * shape.outputs; ++at)
    weights_[at % taps * padded(shape.outputs) + at / taps] = weights[at];
}

void Depthwise::set_expansion(const ConvolutionShape& shape, std::span<const float> weights,
                              Epilogue epilogue) {
  expansion_ = std::move(pack_phases(shape, weights).front());
  expansion_epilogue_ = std::move(epilogue);
}

FeatureMap Depthwise::output_for(const MapView& input) const {
  return {nullptr, shape_.positions(input.height()), shape_.positions(input.width()), padded(shape_.outputs)};
}

void Depthwise::read_row(Rows pixels, int64_t first_channel, const Region& row) const {
  if (expansion_) {
    expansion_->weights.multiply(pixels, first_channel, row.channels, row.values, row.pixel_stride);
    return expansion_epilogue_.apply(row, first_channel);
  }
  for (int64_t x = 0; x < row.width; ++x) {
    for (int64_t c = 0; c < row.channels; c += kChannelBlock) {
      __builtin_memcpy(row.values + x * row.pixel_stride + c,
                       pixels.values + x * pixels.stride + first_channel + c, sizeof(float) * kChannelBlock);
    }
  }
}

void Depthwise::run(const FeatureMap& input, const FeatureMap& output, ConvolutionScratch& scratch,
                    int threads) const {
  constexpr int64_t kSlice = 32, kLeastBand = 8;
  const int64_t kernel = shape_.kernel, stride = shape_.stride, padding = shape_.padding();
  const int64_t slices = divide_up(output.pitch, kSlice), width = input.width + 2 * padding;
  const int64_t band = divide_up(output.height, std::clamp<int64_t>(output.height / kLeastBand, 1, threads));
  const int64_t tasks = slices * divide_up(output.height, band), ring_floats = kernel * width * kSlice;
  const int64_t band_pixels = ((band - 1) * stride + kernel) * input.width;
  const int64_t floats =
      ring_floats + (expansion_ ? padded(expansion_->weights.scratch_floats(band_pixels)) : 0);
  float* memory = scratch.workers.reserve(std::min<int64_t>(threads, tasks) * floats);
  std::vector<Rows> bands(threads);  // each worker's, as the expansion takes it

  split_up(tasks, threads, [&](int64_t task, int64_t worker) {
    const int64_t first = task % slices * kSlice, top = task / slices * band;
    const int64_t channels = std::min(kSlice, output.pitch - first);
    const int64_t start = std::max<int64_t>(top * stride - padding, 0);
    const FeatureMap ring{memory + worker * floats, kernel, width, channels};
    Rows& pixels = bands[worker];
    if (first == 0 || !pixels.values) {
      pixels = {input.at(start, 0), std::min(band_pixels, (input.height - start) * input.width), input.pitch,
                expansion_ ? expansion_->run : 0};
      if (expansion_) pixels = expansion_->weights.prepare(pixels, ring.values + ring_floats);
    }
    std::fill_n(ring.values, ring.floats(), 0.f);
    // Rows are counted from the top of the padding.
    for (int64_t y = top, next = top * stride; y < std::min(top + band, output.height); ++y) {
      for (; next < y * stride + kernel; ++next) {
        const Region row{ring.at(next % kernel, padding), 1, input.width, channels, 0, channels};
        if (next < padding || next >= padding + input.height) {
          std::fill_n(row.values, row.width * channels, 0.f);
        } else {
          const float* left = pixels.values + (next - padding - start) * input.width * pixels.stride;
          read_row({left, input.width, pixels.stride, pixels.depth}, first, row);
        }
      }
      const float* rows[kMostKernel];
      for (int64_t i = 0; i < kernel; ++i) rows[i] = ring.at((y * stride + i) % kernel, 0);
      const Region row{output.at(y, 0) + first, 1, output.width, channels, 0, output.pitch};
      inference_kernels().filter_row(rows, kernel, stride, &weights_[first], row);
      epilogue_.apply(row, first);
    }
  });
}

}  // namespace zstgan::cpu
