// Layout: rows of floats with any steps. Steps of 1, and of 0 for an input, run on vectors.
#include "ops/cpu/simd/inference.h"
#include "ops/cpu/simd/vector.h"

namespace zstgan::cpu::ZSTGAN_ISA {
namespace {

using std::int64_t;

template <class Function>
[[gnu::flatten]] void for_each_pair(int64_t rows, int64_t count, Strided a, Strided b, Strided y,
                                    Function function) {
  const bool is_dense = y.step == 1 && (a.step | b.step | 1) == 1;
  for (int64_t row = 0; row < rows; ++row, a.values += a.stride, b.values += b.stride, y.values += y.stride) {
    if (is_dense) {
      const float first_a = *a.values, first_b = *b.values;
      for_each_vector(0, count, [&](auto lanes, int64_t at) {
        lanes.store(y.values + at, function(a.step ? lanes.load(a.values + at) : first_a - lanes.zeros(),
                                            b.step ? lanes.load(b.values + at) : first_b - lanes.zeros()));
      });
      continue;
    }
    for (int64_t at = 0; at < count; ++at) {
      using Few = Lanes<4>::Floats;
      y.values[at * y.step] = function(Few{a.values[at * a.step]}, Few{b.values[at * b.step]})[0];
    }
  }
}

template <class Function>
[[gnu::flatten]] void for_each_window(int64_t count, const Windows& windows, Strided x, Strided y,
                                      Function add) {
  const auto sum = [&](int64_t output, auto read) {
    const int64_t first = windows.firsts[output];
    const float* weights = windows.weights + output * windows.size;
    auto total = weights[0] * read(first);
    for (int64_t k = 1; k < windows.size; ++k) total = add(total, weights[k] * read(first + k));
    return total;
  };
  if (x.step == 1 && y.step == 1) {
    for (int64_t output = 0; output < windows.count; ++output) {
      for_each_vector(0, count, [&](auto lanes, int64_t at) {
        lanes.store(y.values + output * y.stride + at,
                    sum(output, [&](int64_t k) { return lanes.load(x.values + k * x.stride + at); }));
      });
    }
    return;
  }
  for (int64_t at = 0; at < count; ++at, x.values += x.step, y.values += y.step) {
    for (int64_t output = 0; output < windows.count; ++output)
      y.values[output * y.stride] = sum(output, [&](int64_t k) { return x.values[k * x.stride]; });
  }
}

constexpr auto kLarger = [](auto a, auto b) { return a < b ? b : a; };
constexpr auto kSum = [](auto a, auto b) { return a + b; };

}  // namespace

void combine(Operation operation, int64_t rows, int64_t count, Strided first, Strided second, Strided y) {
  const auto apply = [&](auto function) { for_each_pair(rows, count, first, second, y, function); };
  switch (operation) {
    case Operation::kAdd:
      return apply(kSum);
    case Operation::kSubtract:
      return apply([](auto a, auto b) { return a - b; });
    case Operation::kMultiply:
      return apply([](auto a, auto b) { return a * b; });
    case Operation::kDivide:
      return apply([](auto a, auto b) { return a / b; });
    case Operation::kMinimum:
      return apply([](auto a, auto b) { return b < a ? b : a; });
    case Operation::kMaximum:
      return apply(kLarger);
    case Operation::kEqual:
      return apply([](auto a, auto b) { return a == b ? decltype(a){} + 1.f : decltype(a){}; });
    case Operation::kFirst:
      return apply([](auto a, auto) { return a; });
    case Operation::kExponential:
      return apply([](auto a, auto) { return exponential(clamped(a, -87, 87)); });
    case Operation::kSigmoid:
      return apply([](auto a, auto) { return 1.f / (1.f + exponential(clamped(-a, -30, 30))); });
    case Operation::kSquareRoot:
      return apply([](auto a, auto) {
        for (unsigned lane = 0; lane < sizeof a / sizeof(float); ++lane) a[lane] = __builtin_sqrtf(a[lane]);
        return a;
      });
  }
}

void slide(const Windows& windows, int64_t count, Strided x, Strided y) {
  if (windows.takes_maximum) return for_each_window(count, windows, x, y, kLarger);
  for_each_window(count, windows, x, y, kSum);
}

void weigh_rows(const std::uint8_t* rows, int64_t stride, const float* weights, int64_t taps, int64_t count,
                float* __restrict y) {
  for (int64_t tap = 0; tap < taps; ++tap, rows += stride) {
    for (int64_t at = 0; at < count; ++at) y[at] = (tap ? y[at] : 0) + weights[tap] * rows[at];
  }
}

}  // namespace zstgan::cpu::ZSTGAN_ISA
