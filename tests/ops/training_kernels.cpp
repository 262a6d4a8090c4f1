// Runs training's kernels on fixed inputs and prints each result as a line: its name, then its values.
// test_neon.py compares an aarch64 build with the host's, whose kernels the other tests hold to torch.
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "ops/cpu/instruction_set.h"
#include "ops/cpu/training/instance_norm.h"
#include "ops/cpu/training/penalty.h"
#include "ops/cpu/training/transformer.h"
#include "ops/cpu/training/winograd.h"

namespace {

using namespace zstgan::cpu;
using Floats = std::vector<float>;

constexpr int kThreads = 2, kSamples = 3, kHeight = 10, kWidth = 6, kChannels = 21;
constexpr int kPixels = kHeight * kWidth, kMap = kSamples * kPixels * kChannels;

Floats drawn(int count, float scale = 1) {
  static std::minstd_rand rng;
  Floats values(count);
  for (float& value : values) value = scale * (static_cast<int>(rng() % 2001) - 1000) / 1000;
  return values;
}

void show(const std::string& name, const Floats& values) {
  std::printf("%s", name.c_str());
  for (const float value : values) std::printf(" %.9g", value);
  std::printf("\n");
}

Dense dense(int inputs, int outputs) { return {drawn(inputs * outputs, 0.3f), drawn(outputs)}; }

void convolve(int stride) {
  const WinogradProblem problem{kSamples, kHeight, kWidth, kChannels, 19, stride};
  const int outputs = kSamples * kPixels / stride / stride * 19;
  const Floats x = drawn(kMap), bias = drawn(19), grad_y = drawn(outputs);
  const Floats weights = drawn(19 * problem.kernel() * problem.kernel() * kChannels);
  Floats y(outputs), grad_x(kMap), grad_weights(weights.size());
  Buffer scratch;
  winograd_forward(problem, x.data(), weights.data(), bias.data(), y.data(), scratch, kThreads);
  winograd_input_gradient(problem, grad_y.data(), weights.data(), grad_x.data(), scratch, kThreads);
  winograd_weight_gradient(problem, grad_y.data(), x.data(), grad_weights.data(), scratch, kThreads);
  const std::string name = "winograd-" + std::to_string(stride);
  show(name, y);
  show(name + "-grad-x", grad_x);
  show(name + "-grad-weights", grad_weights);
}

void transform() {
  const TransformerBlock block{dense(32, 96), dense(32, 32), dense(32, 48), dense(48, 32), 2, 1e-6f};
  const Sequences shape{kSamples, 17};
  const int size = kSamples * 17 * 32;
  const Floats x = drawn(size), grad_y = drawn(size);
  Floats y(size), grad_x(size);
  Buffer tape, scratch;
  block.forward(shape, x.data(), y.data(), tape.reserve(block.tape_floats(shape)), scratch, kThreads);
  block.backward(shape, grad_y.data(), tape.data(), grad_x.data(), scratch, kThreads);
  show("transformer", y);
  show("transformer-grad-x", grad_x);
}

void normalise() {
  const Floats x = drawn(kMap), grad_y = drawn(kMap);
  const Floats scale = drawn(kSamples * kChannels), shift = drawn(kSamples * kChannels);
  const NormProblem problem{kSamples, kPixels, kChannels, scale.data(), shift.data(), 0.2f};
  Floats y(kMap), grad_x(kMap), grad_scale(scale.size()), grad_shift(scale.size());
  Floats statistics(kNormStatistics * scale.size()), scratch(instance_norm_scratch_floats(problem));
  instance_norm_forward(problem, x.data(), x.data(), 1e-5f, y.data(), statistics.data(), scratch.data(),
                        kThreads);
  instance_norm_backward(problem, grad_y.data(), x.data(), statistics.data(), grad_x.data(),
                         grad_scale.data(), grad_shift.data(), scratch.data(), kThreads);
  show("norm", y);
  show("norm-grad-x", grad_x);
  show("norm-grad-scale", grad_scale);
  show("norm-grad-shift", grad_shift);
}

void penalise() {
  const BatchShape shape{kSamples, kPixels * kChannels};
  const Floats real = drawn(kMap), fake = drawn(kMap), mix = drawn(kSamples);
  Floats mixed(kMap), norms(kSamples), grad_x(kMap);
  mix_samples(shape, real.data(), fake.data(), mix.data(), mixed.data(), kThreads);
  show("penalty", {norm_penalty_forward(shape, mixed.data(), 1e-12f, norms.data(), kThreads)});
  norm_penalty_backward(shape, 1.f, mixed.data(), norms.data(), grad_x.data(), kThreads);
  show("penalty-grad-x", grad_x);
}

}  // namespace

int main() {
  std::printf("%s\n", instruction_set().c_str());
  convolve(1);
  convolve(2);
  transform();
  normalise();
  penalise();
}
