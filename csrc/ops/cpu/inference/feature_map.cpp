#include "ops/cpu/inference/feature_map.h"

#include <algorithm>

#include "ops/cpu/parallel.h"
#include "ops/cpu/simd/table.h"

namespace zstgan::cpu {

using std::int64_t;

void MapView::read(int64_t top, int64_t left, const FeatureMap& patch) const {
  const InferenceKernels& kernels = inference_kernels();
  const int64_t first = std::max<int64_t>(left, 0), last = std::min(left + patch.width, width());
  for (int64_t row = 0; row < patch.height; ++row) {
    const int64_t y = top + row;
    if (y < 0 || y >= height() || first >= last) {
      std::fill(patch.at(row, 0), patch.at(row + 1, 0), 0.f);
      continue;
    }
    float* inside = patch.at(row, first - left);
    std::fill(patch.at(row, 0), inside, 0.f);
    std::fill(patch.at(row, last - left), patch.at(row + 1, 0), 0.f);
    if (enlarged) {
      const int64_t far = std::clamp<int64_t>(y / 2 + (y % 2 ? 1 : -1), 0, stored.height - 1);
      kernels.interpolate(stored.at(y / 2, 0), stored.at(far, 0), stored.width, stored.pitch, first, last,
                          inside);
    } else if (activation) {
      kernels.activate(last - first, stored.pitch, *activation, stored.at(y, first), nullptr, inside);
    } else {
      std::copy(stored.at(y, first), stored.at(y, last), inside);
    }
  }
}

void write_out(const MapView& view, const FeatureMap& output, int threads) {
  parallel_for(output.height, useful_threads(threads, output.floats()),
               [&](int64_t y) { view.read(y, 0, {output.at(y, 0), 1, output.width, output.pitch}); });
}

void activate_and_add(const FeatureMap& map, const Activation& activation, const FeatureMap& skip,
                      int threads) {
  const InferenceKernels& kernels = inference_kernels();
  parallel_for(map.height, useful_threads(threads, map.floats()), [&](int64_t y) {
    kernels.activate(map.width, map.pitch, activation, map.at(y, 0), skip.at(y, 0), map.at(y, 0));
  });
}

}  // namespace zstgan::cpu
