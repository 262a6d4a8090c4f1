// Layout: a thread takes a few samples through the whole block, so the wide maps inside it stay in its cache.
//
// The weights are constants. So they are packed once, and the tape holds the activations' slopes in place of
// their inputs, which makes the backward pass a chain of products.
#include "ops/cpu/training/bottleneck.h"

#include <algorithm>

#include "ops/cpu/inference/feature_map.h"
#include "ops/cpu/parallel.h"
#include "ops/cpu/simd/table.h"

namespace zstgan::cpu {
namespace {

using std::int64_t;

template <class Float>
Float* past(Float* values, int64_t floats) {
  return values ? values + floats : nullptr;
}

template <class Body>
void for_each_run(int64_t pixels, Body body) {
  for (int64_t first = 0; first < pixels; first += kDenseRows)
    body(first, std::min(kDenseRows, pixels - first));
}

// The sizes of one sample.
struct Sizes {
  int64_t input_pixels, output_pixels, pitch, squeezed;
  Depthwise filter;

  Sizes(const Bottleneck& block, const Batch& batch)
      : input_pixels(batch.height * batch.width),
        output_pixels(block.depthwise.reduced(batch.height) * block.depthwise.reduced(batch.width)),
        pitch(padded(block.depthwise.channels)),
        squeezed(block.gate ? padded(block.gate->squeeze.outputs()) : 0),
        filter{batch.height,
               batch.width,
               pitch,
               block.depthwise.kernel,
               block.depthwise.stride,
               block.depthwise.packed.data()} {}

  int64_t expanded() const { return input_pixels * pitch; }
  int64_t filtered() const { return output_pixels * pitch; }
};

// The tape from one sample on. Each part is [N, ...], and is null if it is not kept.
struct Tape {
  float *expand_slopes, *depthwise_slopes, *ungated, *squeeze_slopes, *excite_slopes, *gains;
  int64_t floats = 0;

  Tape(const Bottleneck& block, const Batch& batch, float* values, int64_t sample) {
    const Sizes sizes(block, batch);
    const auto part = [&](bool wanted, int64_t each) {
      float* const own = wanted ? past(values, floats + sample * each) : nullptr;
      floats += wanted * batch.samples * each;
      return own;
    };
    const bool gated = block.gate.has_value();
    expand_slopes = part(block.expand.has_value(), sizes.expanded());
    depthwise_slopes = part(true, sizes.filtered());
    ungated = part(gated, sizes.filtered());
    squeeze_slopes = part(gated, sizes.squeezed);
    excite_slopes = part(gated, sizes.pitch);
    gains = part(gated, sizes.pitch);
  }
};

// Some samples, and a thread's memory for them.
struct Group {
  int64_t first, count;
  float *expanded, *filtered, *pooled, *squeezed, *run;
};

template <class Body>
void for_each_group(const Bottleneck& block, const Batch& batch, Buffer& scratch, int threads, Body body) {
  const Sizes sizes(block, batch);
  const int64_t most =
      std::min(divide_up(kDenseRows, sizes.output_pixels), divide_up(batch.samples, threads));
  const int64_t groups = divide_up(batch.samples, most);
  const int64_t floats = most * (sizes.expanded() + sizes.filtered() + sizes.pitch + sizes.squeezed) +
                         kDenseRows * padded(std::max(block.inputs(), block.project.outputs()));
  float* const memory = scratch.reserve(std::min<int64_t>(threads, groups) * floats);
  share_out(groups, threads, [&](int64_t task, int64_t worker) {
    float *const expanded = memory + worker * floats, *const filtered = expanded + most * sizes.expanded();
    float *const pooled = filtered + most * sizes.filtered(), *const squeezed = pooled + most * sizes.pitch;
    body(Group{task * most, std::min(most, batch.samples - task * most), expanded, filtered, pooled, squeezed,
               squeezed + most * sizes.squeezed});
  });
}

void apply_gate(const Gate& gate, const Sizes& sizes, const Group& group, const Tape& tape) {
  const FrozenKernels& kernels = frozen_kernels();
  const int64_t pixels = sizes.output_pixels, pitch = sizes.pitch;
  float* const gains = tape.gains ? tape.gains : group.pooled;
  if (tape.ungated) std::copy_n(group.filtered, group.count * sizes.filtered(), tape.ungated);
  for (int64_t n = 0; n < group.count; ++n) {
    kernels.pool(pixels, pitch, group.filtered + n * sizes.filtered(), nullptr, 1.f / pixels,
                 group.pooled + n * pitch);
  }
  gate.squeeze.forward(group.count, group.pooled, pitch, group.squeezed);
  kernels.bend(group.count, sizes.squeezed, Curve::kRelu, gate.squeeze.bias(), group.squeezed,
               tape.squeeze_slopes);
  gate.excite.forward(group.count, group.squeezed, sizes.squeezed, gains);
  kernels.bend(group.count, pitch, Curve::kHardSigmoid, gate.excite.bias(), gains, tape.excite_slopes);
  for (int64_t n = 0; n < group.count; ++n) {
    float* const own = group.filtered + n * sizes.filtered();
    kernels.rescale(pixels, pitch, own, gains + n * pitch, nullptr, nullptr, own);
  }
}

// From the gradient in group.filtered to what reaches every pixel through the mean, in group.pooled.
void trace_gate(const Gate& gate, const Sizes& sizes, const Group& group, const Tape& tape) {
  const FrozenKernels& kernels = frozen_kernels();
  const int64_t pixels = sizes.output_pixels, pitch = sizes.pitch;
  for (int64_t n = 0; n < group.count; ++n) {
    const int64_t at = n * sizes.filtered();
    kernels.pool(pixels, pitch, group.filtered + at, tape.ungated + at, 1.f / pixels,
                 group.pooled + n * pitch);
  }
  kernels.rescale(group.count, pitch, group.pooled, nullptr, nullptr, tape.excite_slopes, group.pooled);
  gate.excite.backward(group.count, group.pooled, pitch, group.squeezed);
  kernels.rescale(group.count, sizes.squeezed, group.squeezed, nullptr, nullptr, tape.squeeze_slopes,
                  group.squeezed);
  gate.squeeze.backward(group.count, group.squeezed, sizes.squeezed, group.pooled);
}

}  // namespace

ChannelFilters::ChannelFilters(std::span<const float> weights, std::span<const float> bias, int side,
                               int step)
    : channels(std::ssize(bias)),
      kernel(side),
      stride(step),
      packed(pack_channels(weights, channels)),
      padded_bias(pack_channels(bias, channels)) {}

int64_t Bottleneck::tape_floats(const Batch& batch) const { return Tape(*this, batch, nullptr, 0).floats; }

void Bottleneck::forward(const Batch& batch, const float* x, float* y, float* tape_values, Buffer& scratch,
                         int threads) const {
  const FrozenKernels& kernels = frozen_kernels();
  const Sizes sizes(*this, batch);
  const int64_t pitch = sizes.pitch, outputs = project.outputs();
  for_each_group(*this, batch, scratch, threads, [&](const Group& group) {
    const Tape tape(*this, batch, tape_values, group.first);
    for_each_run(group.count * sizes.input_pixels, [&](int64_t first, int64_t count) {
      const float* from = x + (group.first * sizes.input_pixels + first) * inputs();
      float* const to = group.expanded + first * pitch;
      if (!expand) return kernels.repitch(count, inputs(), from, inputs(), nullptr, nullptr, to, pitch);
      expand->forward(count, from, inputs(), to);
      kernels.bend(count, pitch, curve, expand->bias(), to, past(tape.expand_slopes, first * pitch));
    });
    for (int64_t n = 0; n < group.count; ++n) {
      float* const own = group.filtered + n * sizes.filtered();
      kernels.depthwise(sizes.filter, group.expanded + n * sizes.expanded(), own);
      kernels.bend(sizes.output_pixels, pitch, curve, depthwise.padded_bias.data(), own,
                   past(tape.depthwise_slopes, n * sizes.filtered()));
    }
    if (gate) apply_gate(*gate, sizes, group, tape);
    for_each_run(group.count * sizes.output_pixels, [&](int64_t first, int64_t count) {
      const int64_t at = (group.first * sizes.output_pixels + first) * outputs;
      project.forward(count, group.filtered + first * pitch, pitch, group.run);
      kernels.repitch(count, outputs, group.run, padded(outputs), project.bias(), has_skip ? x + at : nullptr,
                      y + at, outputs);
    });
  });
}

void Bottleneck::backward(const Batch& batch, const float* grad_y, float* tape_values, float* grad_x,
                          Buffer& scratch, int threads) const {
  const FrozenKernels& kernels = frozen_kernels();
  const Sizes sizes(*this, batch);
  const int64_t pitch = sizes.pitch, outputs = project.outputs();
  for_each_group(*this, batch, scratch, threads, [&](const Group& group) {
    const Tape tape(*this, batch, tape_values, group.first);
    for_each_run(group.count * sizes.output_pixels, [&](int64_t first, int64_t count) {
      project.backward(count, grad_y + (group.first * sizes.output_pixels + first) * outputs, outputs,
                       group.filtered + first * pitch);
    });
    if (gate) trace_gate(*gate, sizes, group, tape);
    for (int64_t n = 0; n < group.count; ++n) {
      float* const own = group.filtered + n * sizes.filtered();
      kernels.rescale(sizes.output_pixels, pitch, own, past(tape.gains, n * pitch),
                      gate ? group.pooled + n * pitch : nullptr, tape.depthwise_slopes + n * sizes.filtered(),
                      own);
      kernels.depthwise_transposed(sizes.filter, own, group.expanded + n * sizes.expanded());
    }
    for_each_run(group.count * sizes.input_pixels, [&](int64_t first, int64_t count) {
      const int64_t at = (group.first * sizes.input_pixels + first) * inputs();
      float* const own = group.expanded + first * pitch;
      if (expand) {
        kernels.rescale(count, pitch, own, nullptr, nullptr, tape.expand_slopes + first * pitch, own);
        expand->backward(count, own, pitch, group.run);
      }
      kernels.repitch(count, inputs(), expand ? group.run : own, padded(inputs()), nullptr,
                      has_skip ? grad_y + at : nullptr, grad_x + at, inputs());
    });
  });
}

}  // namespace zstgan::cpu
