// The pieces of the native engine's layers. Maps are [H, W, C] floats, and strides count floats.
#pragma once

#include <cstdint>

namespace zstgan::cpu {

// Channels are padded with zeros to a multiple of this, which is whole vectors on every instruction set.
constexpr std::int64_t kChannelBlock = 16;

// Winograd F(4x4, 3x3): a tile of 4x4 outputs is made from the 6x6 points that its inputs transform to.
constexpr int kTileSide = 4;
constexpr int kPointsSide = 6;
constexpr int kPoints = kPointsSide * kPointsSide;

// c = a * weights. A row of `a` is `segments` runs of `depth` floats, such as the rows under a filter.
struct Product {
  std::int64_t rows;
  std::int64_t columns;  // whole blocks
  std::int64_t segments;
  std::int64_t depth;
  const float* a;
  std::int64_t a_stride;
  std::int64_t segment_stride;
  const float* weights;       // [columns / kChannelBlock, segments * depth, kChannelBlock]
  const float* next_weights;  // those of the next product, to fetch meanwhile
  float* c;
  std::int64_t c_stride;
};

// The left factor of a product, as in a Product.
struct Rows {
  const float* values;
  std::int64_t count;
  std::int64_t stride;
  std::int64_t depth;
  std::int64_t segments = 1;
  std::int64_t segment_stride = 0;
};

// A rectangle of a map, and a run of whole blocks of its channels.
struct Region {
  float* values;
  std::int64_t height;
  std::int64_t width;
  std::int64_t channels;
  std::int64_t row_stride;
  std::int64_t pixel_stride;
};

// For each channel, sums of (x - pivot) and of its square. A pivot near x keeps a large mean out of both.
struct Moments {
  float* pivot;
  float* sum;
  float* sum_of_squares;
};

// leaky_relu((x - centre) * gain + shift, slope), for each channel.
struct Activation {
  const float* centre;
  const float* gain;
  const float* shift;
  float slope;
};

enum class Nonlinearity { kNone, kRelu, kHardSwish };

// Of two floats. From kFirst on, the second is ignored.
enum class Operation {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMinimum,
  kMaximum,
  kEqual,
  kFirst,
  kExponential,
  kSigmoid,
  kSquareRoot
};

// Rows that lie `stride` apart, of floats that lie `step` apart.
struct Strided {
  float* values;
  std::int64_t stride;
  std::int64_t step;
};

// Each of `count` output rows is the weighted sum, or maximum, of `size` consecutive input rows.
struct Windows {
  std::int64_t count;
  std::int64_t size;
  const std::int64_t* firsts;
  const float* weights;  // [count, size]
  bool takes_maximum;
};

struct InferenceKernels {
  void (*multiply)(const Product& product);

  // `patch` is whole tiles with a border of one pixel. `points` is [kPoints, tiles, channels].
  void (*transform_input)(const Region& patch, float* points, std::int64_t point_stride);
  // The last tiles may overhang `output`. `moments` may be null.
  void (*transform_output)(const float* points, std::int64_t point_stride, const Region& output,
                           const Moments* moments);
  void (*sum_moments)(const Region& region, const Moments& moments);

  // y = activation(x) + skip. `skip` may be null, and y may be x.
  void (*activate)(std::int64_t pixels, std::int64_t channels, const Activation& activation, const float* x,
                   const float* skip, float* y);
  // Columns [first, last) of a row of twice `width`, which lies a quarter of the way from `near` to `far`.
  void (*interpolate)(const float* near, const float* far, std::int64_t width, std::int64_t channels,
                      std::int64_t first, std::int64_t last, float* y);
  // x = sigmoid(x * gain), with a gain for each channel. NaN gives 0.
  void (*sigmoid)(std::int64_t pixels, std::int64_t channels, const float* gain, float* x);
  // x = nonlinearity(x + bias)
  void (*finish)(const Region& x, const float* bias, Nonlinearity nonlinearity);
  // A row of a depthwise convolution, from dense padded `rows`. A tap's weights have the output's pitch.
  void (*filter_row)(const float* const* rows, std::int64_t kernel, std::int64_t stride, const float* weights,
                     const Region& output);

  // These two take rows of `count` floats.
  void (*combine)(Operation operation, std::int64_t rows, std::int64_t count, Strided a, Strided b,
                  Strided y);
  void (*slide)(const Windows& windows, std::int64_t count, Strided x, Strided y);

  // y = the weighted sum of `taps` rows of `count` bytes.
  void (*weigh_rows)(const std::uint8_t* rows, std::int64_t stride, const float* weights, std::int64_t taps,
                     std::int64_t count, float* y);
};

// Products of int16, which come in pairs that each take the place of one float. A row of the left factor, and
// a column of the right, is scaled on its own, and ends in that scale as a float.
struct PairKernels {
  // The depth is even. The result is dense, and may overwrite rows that are too.
  void (*round)(const Rows& rows, float* pairs);
  void (*multiply)(const Product& product);
};

#ifdef ZSTGAN_ISA
namespace ZSTGAN_ISA {
void multiply(const Product&);
void transform_input(const Region&, float*, std::int64_t);
void transform_output(const float*, std::int64_t, const Region&, const Moments*);
void sum_moments(const Region&, const Moments&);
void activate(std::int64_t, std::int64_t, const Activation&, const float*, const float*, float*);
void interpolate(const float*, const float*, std::int64_t, std::int64_t, std::int64_t, std::int64_t, float*);
void sigmoid(std::int64_t, std::int64_t, const float*, float*);
void finish(const Region&, const float*, Nonlinearity);
void filter_row(const float* const*, std::int64_t, std::int64_t, const float*, const Region&);
void combine(Operation, std::int64_t, std::int64_t, Strided, Strided, Strided);
void slide(const Windows&, std::int64_t, Strided, Strided);
void weigh_rows(const std::uint8_t*, std::int64_t, const float*, std::int64_t, std::int64_t, float*);
}  // namespace ZSTGAN_ISA
#endif

}  // namespace zstgan::cpu
