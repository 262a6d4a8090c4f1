// Layout: a sample is a flat run of elements, in whatever order it lies in memory.
//
// All three kernels are bound by memory, so each makes one pass and no temporary.
#include "ops/cpu/simd/penalty.h"

#include "ops/cpu/simd/vector.h"

namespace zstgan::cpu::ZSTGAN_ISA {
namespace {

using std::int64_t;

template <class T>
void mix(int64_t count, const T* real, const T* fake, float real_share, T* mixed) {
  for_each_vector(0, count, [=](auto lanes, int64_t i) {
    lanes.store(mixed + i, lanes.load(real + i) * real_share + lanes.load(fake + i) * (1.0f - real_share));
  });
}

template <class T>
double sum_of_squares(int64_t count, const T* x) {
  // Short fp32 runs added up in double: the error does not grow with the size of the sample.
  constexpr int64_t kRun = 64 * kLanes;
  using Full = Lanes<kLanes>;
  const int64_t vectorised = count - count % kLanes;
  double total = 0;
  for (int64_t begin = 0; begin < vectorised; begin += kRun) {
    auto squares = Full::zeros();
    for (int64_t i = begin; i < begin + kRun && i < vectorised; i += kLanes) {
      const auto values = Full::load(x + i);
      squares += values * values;
    }
    for (int lane = 0; lane < kLanes; ++lane) total += squares[lane];
  }
  for (int64_t i = vectorised; i < count; ++i) {
    const double value = Lanes<1>::load(x + i)[0];
    total += value * value;
  }
  return total;
}

template <class T>
void multiply(int64_t count, const T* x, float factor, T* product) {
  for_each_vector(0, count,
                  [=](auto lanes, int64_t i) { lanes.store(product + i, lanes.load(x + i) * factor); });
}

}  // namespace

template <class T>
PenaltyKernels<T> penalty_kernels() {
  return {mix<T>, sum_of_squares<T>, multiply<T>};
}

template PenaltyKernels<float> penalty_kernels();
template PenaltyKernels<BFloat16> penalty_kernels();

}  // namespace zstgan::cpu::ZSTGAN_ISA
