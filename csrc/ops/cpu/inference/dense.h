// Products with constant weights, in fp32 or in int16.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ops/cpu/buffer.h"
#include "ops/cpu/simd/inference.h"

namespace zstgan::cpu {

// The right factor of a product, packed.
class Matrix {
 public:
  // All zeros. With `may_round`, a CPU with AVX-512 VNNI multiplies it in int16 if it is deep enough to gain.
  Matrix(std::int64_t depth, std::int64_t columns, bool may_round);

  // It overwrites `values`, which has one for each row.
  void set_column(std::int64_t column, float* values);

  // The scratch that `prepare` needs.
  std::int64_t scratch_floats(std::int64_t rows) const { return pairs_ ? rows * depth_ : 0; }
  // The left factor, as `multiply` takes it. Dense rows may be their own scratch.
  Rows prepare(const Rows& rows, float* scratch) const;
  // c = rows * the whole blocks of columns from `first` on. It fetches `next`'s, or its own next, meanwhile.
  void multiply(const Rows& rows, std::int64_t first, std::int64_t columns, float* c, std::int64_t c_stride,
                const Matrix* next = nullptr) const;

 private:
  const PairKernels* pairs_;
  std::int64_t depth_;  // as stored
  Buffer packed_;
};

// The rows that are worth multiplying at once: enough to repay fetching the weights.
constexpr std::int64_t kDenseRows = 128;

// A linear layer, packed for both directions.
class Dense {
 public:
  // `weights` are [outputs, inputs], both in whole blocks.
  Dense(std::span<const float> weights, std::span<const float> bias, bool may_round = false);

  std::int64_t inputs() const { return inputs_; }
  std::int64_t outputs() const { return outputs_; }
  const float* bias() const { return bias_.data(); }

  // Both leave out the bias. `rounded` is scratch of the input's size.
  void forward(std::int64_t rows, const float* x, float* y, float* rounded) const;
  void backward(std::int64_t rows, const float* y, float* x, float* rounded) const;

 private:
  std::int64_t outputs_;
  std::int64_t inputs_;
  Matrix weights_;
  Matrix transpose_;
  std::vector<float> bias_;
};

// c = a * weights, for packed weights. The rows of c are `c_pitch` apart, and padded to whole blocks.
Product product_of(std::int64_t rows, std::int64_t depth, std::int64_t columns, const float* a,
                   std::int64_t a_pitch, const float* weights, float* c, std::int64_t c_pitch);

// Packs a matrix whose element (row, column) is values[row * row_step + column * column_step].
void pack_matrix(std::int64_t depth, std::int64_t columns, const float* values, std::int64_t row_step,
                 std::int64_t column_step, float* packed);

}  // namespace zstgan::cpu
