// Layout: a thread takes a few samples through the whole block, so all that lies between stays in its cache.
//
// Only the four layers' factors may be rounded to int16. The stream, the norms and attention are fp32.
#include "ops/cpu/training/transformer.h"

#include <algorithm>
#include <limits>

#include "ops/cpu/inference/feature_map.h"
#include "ops/cpu/parallel.h"
#include "ops/cpu/simd/table.h"

namespace zstgan::cpu {
namespace {

using std::int64_t;

// Hands out consecutive parts of `values`, or with none only counts them.
struct Carver {
  float* values;
  int64_t floats = 0;

  // A part has `each` floats for each of `rows`. The result points at row `first`.
  float* take(int64_t rows, int64_t each, int64_t first = 0) {
    float* const part = values ? values + floats + first * each : nullptr;
    floats += padded(rows * each);
    return part;
  }
};

struct Tape {
  float *attended, *attended_gains, *qkv, *attention, *expanded, *expanded_gains, *slopes;

  Tape(const TransformerBlock& block, int64_t tokens, Carver& memory, int64_t rows, int64_t first)
      : attended(memory.take(rows, block.width(), first)),
        attended_gains(memory.take(rows, 1, first)),
        qkv(memory.take(rows, 3 * block.width(), first)),
        attention(memory.take(rows, block.heads * padded(tokens), first)),
        expanded(memory.take(rows, block.width(), first)),
        expanded_gains(memory.take(rows, 1, first)),
        slopes(memory.take(rows, block.expand.outputs(), first)) {}
};

struct Workspace {
  float *wide, *rounded, *narrow, *mixed, *scores, *turned, *packed;

  Workspace(const TransformerBlock& block, int64_t tokens, Carver& memory, int64_t rows)
      : wide(memory.take(rows, std::max(3 * block.width(), block.expand.outputs()))),
        rounded(memory.take(rows, std::max(3 * block.width(), block.expand.outputs()))),
        narrow(memory.take(rows, block.width())),
        mixed(memory.take(rows, block.width())),
        scores(memory.take(tokens, padded(tokens))),
        turned(memory.take(tokens, tokens)),
        packed(memory.take(padded(tokens), block.width() / block.heads)) {}
};

// The products of one head of one sample, between squares, [T, padded T], and slices, [T, head width].
struct Head {
  int64_t tokens;
  int64_t width;
  const Workspace& space;

  // square = a * b^T
  void compare(const float* a, int64_t a_pitch, const float* b, int64_t b_pitch, float* square) const {
    pack_matrix(width, tokens, b, 1, b_pitch, space.packed);
    inference_kernels().multiply(
        product_of(tokens, width, tokens, a, a_pitch, space.packed, square, padded(tokens)));
  }

  // c = square * b
  void mix(const float* square, int64_t square_pitch, const float* b, int64_t b_pitch, float* c,
           int64_t c_pitch) const {
    pack_matrix(tokens, width, b, b_pitch, 1, space.packed);
    inference_kernels().multiply(
        product_of(tokens, tokens, width, square, square_pitch, space.packed, c, c_pitch));
  }

  // c = square^T * b
  void mix_back(const float* square, const float* b, int64_t b_pitch, float* c, int64_t c_pitch) const {
    for (int64_t i = 0; i < tokens; ++i) {
      for (int64_t j = 0; j < tokens; ++j) space.turned[j * tokens + i] = square[i * padded(tokens) + j];
    }
    mix(space.turned, tokens, b, b_pitch, c, c_pitch);
  }
};

// Calls body(row, column, attention) with the place of each head of each sample.
template <class Body>
void for_each_head(const TransformerBlock& block, int64_t tokens, int64_t rows, const Tape& tape, Body body) {
  float* attention = tape.attention;
  for (int64_t row = 0; row < rows; row += tokens) {
    for (int64_t head = 0; head < block.heads; ++head, attention += tokens * padded(tokens)) {
      body(row, head * (block.width() / block.heads), attention);
    }
  }
}

// Calls body(first row, rows, tape, workspace). With no tape to keep, each thread has one to write over.
template <class Body>
void for_each_group(const TransformerBlock& block, const Sequences& batch, float* tape, Buffer& scratch,
                    int threads, Body body) {
  const int64_t tokens = batch.tokens, rows = batch.samples * tokens;
  const int64_t most = tokens * std::min(divide_up(kDenseRows, tokens), divide_up(batch.samples, threads));
  const int64_t groups = divide_up(rows, most);
  Carver sizes{nullptr, block.tape_floats({most / tokens, tokens})};
  static_cast<void>(Workspace(block, tokens, sizes, most));
  float* const memory = scratch.reserve(std::min<int64_t>(threads, groups) * sizes.floats);
  share_out(groups, threads, [&](int64_t task, int64_t worker) {
    Carver own{memory + worker * sizes.floats}, kept{tape};
    const Workspace space(block, tokens, own, most);
    const int64_t first = task * most;
    body(first, std::min(most, rows - first),
         tape ? Tape(block, tokens, kept, rows, first) : Tape(block, tokens, own, most, 0), space);
  });
}

}  // namespace

int64_t TransformerBlock::tape_floats(const Sequences& batch) const {
  Carver sizes{nullptr};
  static_cast<void>(Tape(*this, batch.tokens, sizes, batch.samples * batch.tokens, 0));
  return sizes.floats;
}

void TransformerBlock::forward(const Sequences& batch, const float* x, float* y, float* tape_values,
                               Buffer& scratch, int threads) const {
  const AttentionKernels& kernels = attention_kernels();
  const int64_t tokens = batch.tokens, pitch = padded(tokens), w = width(), hidden = expand.outputs();
  const auto run = [&](int64_t first, int64_t rows, const Tape& tape, const Workspace& space) {
    float* const stream = y + first * w;
    kernels.standardise(rows, w, epsilon, x + first * w, tape.attended, tape.attended_gains);
    qkv.forward(rows, tape.attended, space.wide, space.rounded);
    kernels.add_bias(rows, 3 * w, space.wide, qkv.bias(), nullptr, tape.qkv);
    const Head head{tokens, w / heads, space};
    for_each_head(*this, tokens, rows, tape, [&](int64_t row, int64_t column, float* attention) {
      const float *q = tape.qkv + row * 3 * w + column, *k = q + w, *v = k + w;
      head.compare(q, 3 * w, k, 3 * w, space.scores);
      for (float* line = space.scores; line < space.scores + tokens * pitch; line += pitch) {
        std::fill(line + tokens, line + pitch, -std::numeric_limits<float>::infinity());
      }
      kernels.softmax(tokens, pitch, space.scores, attention);
      head.mix(attention, pitch, v, 3 * w, space.mixed + row * w + column, w);
    });
    project.forward(rows, space.mixed, space.narrow, space.rounded);
    kernels.add_bias(rows, w, space.narrow, project.bias(), x + first * w, stream);

    kernels.standardise(rows, w, epsilon, stream, tape.expanded, tape.expanded_gains);
    expand.forward(rows, tape.expanded, space.wide, space.rounded);
    kernels.gelu(rows, hidden, expand.bias(), space.wide, tape.slopes);
    contract.forward(rows, space.wide, space.narrow, space.rounded);
    kernels.add_bias(rows, w, space.narrow, contract.bias(), stream, stream);
  };
  for_each_group(*this, batch, tape_values, scratch, threads, run);
}

void TransformerBlock::backward(const Sequences& batch, const float* grad_y, float* tape_values,
                                float* grad_x, Buffer& scratch, int threads) const {
  const AttentionKernels& kernels = attention_kernels();
  const int64_t tokens = batch.tokens, pitch = padded(tokens), w = width(), hidden = expand.outputs();
  const auto run = [&](int64_t first, int64_t rows, const Tape& tape, const Workspace& space) {
    float* const stream = grad_x + first * w;
    contract.backward(rows, grad_y + first * w, space.wide, space.rounded);
    kernels.gelu_backward(rows, hidden, tape.slopes, space.wide);
    expand.backward(rows, space.wide, space.narrow, space.rounded);
    kernels.standardise_backward(rows, w, space.narrow, tape.expanded, tape.expanded_gains,
                                 grad_y + first * w, stream);

    project.backward(rows, stream, space.mixed, space.rounded);
    const Head head{tokens, w / heads, space};
    for_each_head(*this, tokens, rows, tape, [&](int64_t row, int64_t column, const float* attention) {
      const float *q = tape.qkv + row * 3 * w + column, *k = q + w, *v = k + w;
      const float* grad_mixed = space.mixed + row * w + column;
      float *grad_q = space.wide + row * 3 * w + column, *grad_k = grad_q + w, *grad_v = grad_k + w;
      head.mix_back(attention, grad_mixed, w, grad_v, 3 * w);
      head.compare(grad_mixed, w, v, 3 * w, space.scores);
      kernels.softmax_backward(tokens, pitch, attention, space.scores);
      head.mix(space.scores, pitch, k, 3 * w, grad_q, 3 * w);
      head.mix_back(space.scores, q, 3 * w, grad_k, 3 * w);
    });
    qkv.backward(rows, space.wide, space.narrow, space.rounded);
    kernels.standardise_backward(rows, w, space.narrow, tape.attended, tape.attended_gains, stream, stream);
  };
  for_each_group(*this, batch, tape_values, scratch, threads, run);
}

}  // namespace zstgan::cpu
