#pragma once

#include <cstdint>

namespace zstgan::cpu {

// A run of pixels from one sample, with that sample's parameters. Each pointer is to [C] floats.
struct NormTile {
  std::int64_t pixels;
  std::int64_t channels;
  const float* mean;
  const float* mean_remainder;  // what rounding the mean to fp32 lost
  const float* inverse_deviation;
  const float* scale;
  const float* shift;
  float slope;
};

// Pointers to T are [pixels, C]; pointers to float are [C].
template <class T>
struct NormKernels {
  // Sums of (x - pivot) and of its square. The pivot is the tile's first pixel.
  void (*sum_moments)(const NormTile& tile, const T* x, float* pivot, float* sum, float* sum_of_squares);
  // skip may be null.
  void (*normalise)(const NormTile& tile, const T* x, const T* skip, T* y);
  // This tile's share of the gradients of scale and shift.
  void (*sum_gradients)(const NormTile& tile, const T* grad_y, const T* x, float* grad_scale,
                        float* grad_shift);
  // Takes the whole sample's gradients of scale and shift, and the inverse of its pixel count.
  void (*input_gradient)(const NormTile& tile, const T* grad_y, const T* x, const float* grad_scale,
                         const float* grad_shift, float inverse_pixels, T* grad_x);
};

#ifdef ZSTGAN_ISA
namespace ZSTGAN_ISA {
template <class T>
NormKernels<T> norm_kernels();
}
#endif

}  // namespace zstgan::cpu
