#include "ops/cpu/inference/dense.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "ops/cpu/inference/feature_map.h"
#include "ops/cpu/simd/table.h"

namespace zstgan::cpu {

using std::int64_t;

Dense::Dense(std::span<const float> weights, std::span<const float> bias, bool may_round)
    : outputs_(std::ssize(bias)),
      inputs_(std::ssize(weights) / outputs_),
      pairs_(may_round ? pair_kernels() : nullptr),
      packed_(pack(weights, false)),
      packed_transpose_(pack(weights, true)),
      bias_(bias.begin(), bias.end()) {}

Buffer Dense::pack(std::span<const float> weights, bool transposed) const {
  int64_t depth = transposed ? outputs_ : inputs_;
  const int64_t columns = transposed ? inputs_ : outputs_;
  std::vector<float> by_column(weights.begin(), weights.end());
  if (transposed) {
    for (int64_t i = 0; i < depth * columns; ++i) by_column[i % columns * depth + i / columns] = weights[i];
  }
  if (pairs_) {
    pairs_->round(depth * columns, by_column.data(), by_column.data());
    depth /= 2;
  }
  Buffer packed;
  pack_matrix(depth, columns, by_column.data(), 1, depth, packed.reserve(depth * padded(columns)));
  return packed;
}

void Dense::multiply(Product product, float* rounded) const {
  if (!pairs_) return inference_kernels().multiply(product);
  pairs_->round(product.rows * product.depth, product.a, rounded);
  product.a = rounded;
  product.a_stride = product.depth /= 2;
  pairs_->multiply(product);
}

void Dense::forward(int64_t rows, const float* x, float* y, float* rounded) const {
  multiply(product_of(rows, inputs_, outputs_, x, inputs_, packed_.data(), y, outputs_), rounded);
}

void Dense::backward(int64_t rows, const float* y, float* x, float* rounded) const {
  multiply(product_of(rows, outputs_, inputs_, y, outputs_, packed_transpose_.data(), x, inputs_), rounded);
}

Product product_of(int64_t rows, int64_t depth, int64_t columns, const float* a, int64_t a_pitch,
                   const float* weights, float* c, int64_t c_pitch) {
  return {.rows = rows,
          .columns = padded(columns),
          .segments = 1,
          .depth = depth,
          .a = a,
          .a_stride = a_pitch,
          .segment_stride = 0,
          .weights = weights,
          .next_weights = weights,
          .c = c,
          .c_stride = c_pitch};
}

void pack_matrix(int64_t depth, int64_t columns, const float* values, int64_t row_step, int64_t column_step,
                 float* packed) {
  for (int64_t first = 0; first < columns; first += kChannelBlock) {
    const int64_t count = std::min(kChannelBlock, columns - first);
    if (count < kChannelBlock) std::fill_n(packed, depth * kChannelBlock, 0.f);
    for (int64_t row = 0; row < depth; ++row, packed += kChannelBlock) {
      const float* const from = values + row * row_step + first * column_step;
      if (count == kChannelBlock && column_step == 1) {
        std::memcpy(packed, from, sizeof(float) * kChannelBlock);
      } else {
        for (int64_t lane = 0; lane < count; ++lane) packed[lane] = from[lane * column_step];
      }
    }
  }
}

}  // namespace zstgan::cpu
