#include "ops/cpu/inference/dense.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "ops/cpu/inference/feature_map.h"
#include "ops/cpu/simd/table.h"

namespace zstgan::cpu {

using std::int64_t;

namespace {

// Rounding a row costs about as much as it saves at this depth.
constexpr int64_t kLeastRoundedDepth = 40;

}  // namespace

Matrix::Matrix(int64_t depth, int64_t columns, bool may_round)
    : pairs_(may_round && depth >= kLeastRoundedDepth && depth % 2 == 0 ? pair_kernels() : nullptr),
      depth_(pairs_ ? depth / 2 + 1 : depth) {
  std::fill_n(packed_.reserve(depth_ * padded(columns)), depth_ * padded(columns), 0.f);
}

void Matrix::set_column(int64_t column, float* values) {
  if (pairs_) pairs_->round({values, 1, 0, 2 * (depth_ - 1)}, values);
  const int64_t lane = column % kChannelBlock;
  float* packed = packed_.data() + (column - lane) * depth_ + lane;
  for (int64_t row = 0; row < depth_; ++row) std::memcpy(packed + row * kChannelBlock, values + row, 4);
}

Rows Matrix::prepare(const Rows& rows, float* scratch) const {
  if (!pairs_) return rows;
  pairs_->round(rows, scratch);
  return {scratch, rows.count, depth_, depth_};
}

void Matrix::multiply(const Rows& rows, int64_t first, int64_t columns, float* c, int64_t c_stride,
                      const Matrix* next) const {
  const float* weights = packed_.data() + first * depth_;
  Product product =
      product_of(rows.count, rows.depth, columns, rows.values, rows.stride, weights, c, c_stride);
  product.segments = rows.segments;
  product.segment_stride = rows.segment_stride;
  product.next_weights = next ? next->packed_.data() + first * depth_ : weights + columns * depth_;
  (pairs_ ? pairs_->multiply : inference_kernels().multiply)(product);
}

Dense::Dense(std::span<const float> weights, std::span<const float> bias, bool may_round)
    : outputs_(std::ssize(bias)),
      inputs_(std::ssize(weights) / outputs_),
      weights_(inputs_, outputs_, may_round),
      transpose_(outputs_, inputs_, may_round),
      bias_(bias.begin(), bias.end()) {
  std::vector<float> rows(weights.begin(), weights.end()), column(outputs_);
  for (int64_t output = 0; output < outputs_; ++output) weights_.set_column(output, &rows[output * inputs_]);
  for (int64_t input = 0; input < inputs_; ++input) {
    for (int64_t output = 0; output < outputs_; ++output) column[output] = weights[output * inputs_ + input];
    transpose_.set_column(input, column.data());
  }
}

void Dense::forward(int64_t rows, const float* x, float* y, float* rounded) const {
  weights_.multiply(weights_.prepare({x, rows, inputs_, inputs_}, rounded), 0, outputs_, y, outputs_);
}

void Dense::backward(int64_t rows, const float* y, float* x, float* rounded) const {
  transpose_.multiply(transpose_.prepare({y, rows, outputs_, outputs_}, rounded), 0, inputs_, x, inputs_);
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
