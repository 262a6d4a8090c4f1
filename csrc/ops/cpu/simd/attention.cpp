// Layout: vectors run along a row, which stays in the nearest cache for the few passes that it takes.
#include "ops/cpu/simd/attention.h"

#include "ops/cpu/simd/vector.h"

namespace zstgan::cpu::ZSTGAN_ISA {
namespace {

using std::int64_t;

// e^x for x <= 0. The floor is far below rounding, and keeps later products from being denormal.
Vector decay(Vector x) { return exponential(x < -40.f ? Vector{} - 40.f : x); }

template <int W = kLanes, class Combine>
float fold_lanes(const float* lanes, Combine combine) {
  if constexpr (W == 2) {
    return combine(lanes[0], lanes[1]);
  } else {
    using Half = Lanes<W / 2>;
    float folded[W / 2];
    Half::store(folded, combine(Half::load(lanes), Half::load(lanes + W / 2)));
    return fold_lanes<W / 2>(folded, combine);
  }
}

// Combines term(c) over a row, and then the lanes.
template <class Term, class Combine>
float fold(int64_t width, Term term, Combine combine) {
  Vector result = term(0);
  for (int64_t c = kLanes; c < width; c += kLanes) result = combine(result, term(c));
  float lanes[kLanes];
  store(lanes, result);
  return fold_lanes(lanes, combine);
}

template <class Term>
float sum(int64_t width, Term term) {
  return fold(width, term, [](auto a, auto b) { return a + b; });
}

[[gnu::flatten]] void standardise(int64_t rows, int64_t width, float epsilon, const float* x, float* y,
                                  float* gains) {
  const float share = 1.f / width;
  for (int64_t row = 0; row < rows; ++row, x += width, y += width) {
    const float mean = share * sum(width, [&](int64_t c) { return load(x + c); });
    const float squares = sum(width, [&](int64_t c) { return (load(x + c) - mean) * (load(x + c) - mean); });
    const float gain = gains[row] = 1.f / __builtin_sqrtf(share * squares + epsilon);
    for (int64_t c = 0; c < width; c += kLanes) store(y + c, (load(x + c) - mean) * gain);
  }
}

[[gnu::flatten]] void standardise_backward(int64_t rows, int64_t width, const float* grad_y, const float* y,
                                           const float* gains, const float* skip, float* grad_x) {
  const float share = 1.f / width;
  for (int64_t row = 0; row < rows; ++row, grad_y += width, y += width, skip += width, grad_x += width) {
    const float mean = share * sum(width, [&](int64_t c) { return load(grad_y + c); });
    const float along = share * sum(width, [&](int64_t c) { return load(grad_y + c) * load(y + c); });
    const float gain = gains[row];
    for (int64_t c = 0; c < width; c += kLanes) {
      store(grad_x + c, (load(grad_y + c) - mean - load(y + c) * along) * gain + load(skip + c));
    }
  }
}

[[gnu::flatten]] void softmax(int64_t rows, int64_t width, const float* x, float* y) {
  for (int64_t row = 0; row < rows; ++row, x += width, y += width) {
    const float top =
        fold(width, [&](int64_t c) { return load(x + c); }, [](auto a, auto b) { return a > b ? a : b; });
    const float total = sum(width, [&](int64_t c) {
      const Vector power = decay(load(x + c) - top);
      store(y + c, power);
      return power;
    });
    for (int64_t c = 0; c < width; c += kLanes) store(y + c, load(y + c) * (1.f / total));
  }
}

[[gnu::flatten]] void softmax_backward(int64_t rows, int64_t width, const float* y, float* gradient) {
  for (int64_t row = 0; row < rows; ++row, y += width, gradient += width) {
    const float along = sum(width, [&](int64_t c) { return load(gradient + c) * load(y + c); });
    for (int64_t c = 0; c < width; c += kLanes)
      store(gradient + c, (load(gradient + c) - along) * load(y + c));
  }
}

// The normal's tail is Abramowitz and Stegun's 26.2.17, whose density the derivative needs too.
[[gnu::flatten]] void gelu(int64_t rows, int64_t width, const float* bias, float* x, float* slopes) {
  for (int64_t at = 0; at < rows * width; at += width) {
    for (int64_t c = 0; c < width; c += kLanes) {
      const Vector value = load(x + at + c) + load(bias + c);
      const Vector density = 0.39894228f * decay(-0.5f * value * value);
      const Vector t = 1.f / (1.f + 0.2316419f * (value < 0.f ? -value : value));
      const Vector tail =
          density * t *
          (0.31938153f + t * (-0.35656378f + t * (1.78147794f + t * (-1.82125598f + t * 1.33027443f))));
      const Vector below = value < 0.f ? tail : 1.f - tail;
      store(x + at + c, value * below);
      store(slopes + at + c, below + value * density);
    }
  }
}

void gelu_backward(int64_t rows, int64_t width, const float* slopes, float* gradient) {
  for (int64_t at = 0; at < rows * width; at += kLanes) {
    store(gradient + at, load(gradient + at) * load(slopes + at));
  }
}

void add_bias(int64_t rows, int64_t width, const float* x, const float* bias, const float* skip, float* y) {
  for (int64_t at = 0; at < rows * width; at += width) {
    for (int64_t c = 0; c < width; c += kLanes) {
      const Vector value = load(x + at + c) + load(bias + c);
      store(y + at + c, skip ? value + load(skip + at + c) : value);
    }
  }
}

}  // namespace

AttentionKernels attention_kernels() {
  return {standardise, standardise_backward, softmax, softmax_backward, gelu, gelu_backward, add_bias};
}

}  // namespace zstgan::cpu::ZSTGAN_ISA
