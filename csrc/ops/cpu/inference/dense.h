// A linear layer with constant weights, packed for both directions.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ops/cpu/buffer.h"
#include "ops/cpu/simd/inference.h"

namespace zstgan::cpu {

// The rows that are worth multiplying at once: enough to repay fetching the weights.
constexpr std::int64_t kDenseRows = 128;

class Dense {
 public:
  // `weights` are [outputs, inputs], both in whole blocks. With `may_round`, a CPU that multiplies bfloat16
  // rounds both factors to it, and sums in fp32.
  Dense(std::span<const float> weights, std::span<const float> bias, bool may_round = false);

  std::int64_t inputs() const { return inputs_; }
  std::int64_t outputs() const { return outputs_; }
  const float* bias() const { return bias_.data(); }

  // Both leave out the bias. `rounded` is scratch, with room for half of the input's floats.
  void forward(std::int64_t rows, const float* x, float* y, float* rounded) const;
  void backward(std::int64_t rows, const float* y, float* x, float* rounded) const;

 private:
  Buffer pack(std::span<const float> weights, bool transposed) const;
  void multiply(Product product, float* rounded) const;

  std::int64_t outputs_;
  std::int64_t inputs_;
  const PairKernels* pairs_;
  Buffer packed_;
  Buffer packed_transpose_;
  std::vector<float> bias_;
};

// c = a * weights, for packed weights. The rows of c are `c_pitch` apart, and padded to whole blocks.
Product product_of(std::int64_t rows, std::int64_t depth, std::int64_t columns, const float* a,
                   std::int64_t a_pitch, const float* weights, float* c, std::int64_t c_pitch);

// Packs a matrix whose element (row, column) is values[row * row_step + column * column_step].
void pack_matrix(std::int64_t depth, std::int64_t columns, const float* values, std::int64_t row_step,
                 std::int64_t column_step, float* packed);

}  // namespace zstgan::cpu
