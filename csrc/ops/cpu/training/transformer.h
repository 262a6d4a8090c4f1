// A vision transformer's block with constant weights, and its gradient in the input:
//
//   x += project(attention(qkv(standardise(x))));  x += contract(gelu(expand(standardise(x))))
//
// The norms' scales and shifts, and the queries' scale, are the caller's to fold into the layers. Tokens are
// dense [N, T, width]. A head's width and the hidden width are whole blocks. A sample's result depends
// neither on the thread count nor on the rest of the batch. Nothing is allocated once the scratch has seen
// the size.
#pragma once

#include "ops/cpu/inference/dense.h"

namespace zstgan::cpu {

struct Sequences {
  std::int64_t samples;
  std::int64_t tokens;
};

struct TransformerBlock {
  Dense qkv;
  Dense project;
  Dense expand;
  Dense contract;
  std::int64_t heads;
  float epsilon;

  std::int64_t width() const { return qkv.inputs(); }

  // The size of the tape: what the forward pass leaves for the backward pass.
  std::int64_t tape_floats(const Sequences& batch) const;

  // `tape` may be null.
  void forward(const Sequences& batch, const float* x, float* y, float* tape, Buffer& scratch,
               int threads) const;
  void backward(const Sequences& batch, const float* grad_y, float* tape, float* grad_x, Buffer& scratch,
                int threads) const;
};

}  // namespace zstgan::cpu
