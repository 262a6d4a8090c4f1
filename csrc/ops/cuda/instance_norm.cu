// Layout and launches: tiling.cuh. The norm is bound by memory, so a pass reads its inputs twice, writes once
// and keeps no temporary.
//
// A channel's mean is kept as its first pixel plus an offset, and its variance comes from Welford's updates,
// so fp32 loses nothing to a large mean or to an outlier.
#include "ops/cuda/instance_norm.h"
#include "ops/cuda/tiling.cuh"

namespace zstgan::cuda {
namespace {

enum Statistic { kPivot, kOffset, kInverseDeviation };

template <int Width>
struct Moments {
  float count, mean[Width], squares[Width];  // squares are of distances from the mean

  __device__ void merge(const Moments& other) {
    const float share = __fdividef(other.count, fmaxf(count + other.count, 1.0f));
#pragma unroll
    for (int lane = 0; lane < Width; ++lane) {
      const float gap = other.mean[lane] - mean[lane];
      mean[lane] += gap * share;
      squares[lane] += other.squares[lane] + gap * share * (gap * count);
    }
    count += other.count;
  }
};

template <int Width>
struct GradientSums {
  float shift[Width], scale[Width];

  __device__ void merge(const GradientSums& other) {
#pragma unroll
    for (int lane = 0; lane < Width; ++lane) {
      shift[lane] += other.shift[lane];
      scale[lane] += other.scale[lane];
    }
  }
};

// Where a thread's first channel lies in [N, C] and in [N, kNormStatistics, C].
template <int Width>
__device__ int64_t channel_index(const NormProblem& problem, const Place& place) {
  return place.sample * problem.channels + place.column * Width;
}

template <int Width>
__device__ int64_t statistic_index(const NormProblem& problem, const Place& place, Statistic statistic) {
  return (place.sample * kNormStatistics + statistic) * problem.channels + place.column * Width;
}

// A thread's channels. Both passes go through this, so they agree on which side of the kink a value lies.
template <int Width>
struct Channels {
  float pivot[Width], offset[Width], inverse_deviation[Width], scale[Width], shift[Width];
  float slope;

  __device__ Channels(const NormProblem& problem, const float* statistics, const Place& place)
      : slope(problem.slope) {
#pragma unroll
    for (int lane = 0; lane < Width; ++lane) {
      pivot[lane] = statistics[statistic_index<Width>(problem, place, kPivot) + lane];
      offset[lane] = statistics[statistic_index<Width>(problem, place, kOffset) + lane];
      inverse_deviation[lane] = statistics[statistic_index<Width>(problem, place, kInverseDeviation) + lane];
      scale[lane] = problem.scale[channel_index<Width>(problem, place) + lane];
      shift[lane] = problem.shift[channel_index<Width>(problem, place) + lane];
    }
  }

  __device__ float normalise(int lane, float x) const {
    return (x - pivot[lane] - offset[lane]) * inverse_deviation[lane];
  }

  __device__ float modulate(int lane, float normalised) const {
    return fmaf(normalised, scale[lane], shift[lane]);
  }

  // `value` times the activation's slope at `modulated`.
  __device__ float gate(float modulated, float value) const { return modulated > 0 ? value : value * slope; }
};

template <class P>
struct Forward {
  static constexpr int kWidth = P::kWidth;
  using Tally = Moments<kWidth>;

  NormProblem problem;
  const P *x, *skip;
  float epsilon;
  P* y;
  float* statistics;

  __device__ P first_pixel(const Place& place) const {
    return x[place.sample * problem.pixels * (problem.channels / kWidth) + place.column];
  }

  __device__ Tally tally(const Place& place) const {
    const P pivot = first_pixel(place);
    Tally moments{};
    const auto load = [&](int64_t at) { return x[at]; };
    place.pixels.visit(load, [&](int64_t, const P& pixel) {
      const float share = __fdividef(1.0f, ++moments.count);
#pragma unroll
      for (int lane = 0; lane < kWidth; ++lane) {
        const float value = pixel[lane] - pivot[lane], gap = value - moments.mean[lane];
        moments.mean[lane] += gap * share;
        moments.squares[lane] += gap * (value - moments.mean[lane]);
      }
    });
    return moments;
  }

  __device__ void publish(const Place& place, const Tally& moments) const {
    const P pivot = first_pixel(place);
#pragma unroll
    for (int lane = 0; lane < kWidth; ++lane) {
      statistics[statistic_index<kWidth>(problem, place, kPivot) + lane] = pivot[lane];
      statistics[statistic_index<kWidth>(problem, place, kOffset) + lane] = moments.mean[lane];
      statistics[statistic_index<kWidth>(problem, place, kInverseDeviation) + lane] =
          rsqrtf(__fdividef(moments.squares[lane], moments.count) + epsilon);
    }
  }

  __device__ void rewrite(const Place& place) const {
    const Channels<kWidth> channels(problem, statistics, place);
    const auto load = [&](int64_t at) { return Two<P>{x[at], skip ? skip[at] : P{}}; };
    place.pixels.visit(load, [&](int64_t at, const Two<P>& pixel) {
      y[at] = P::of([&](int lane) {
        const float modulated = channels.modulate(lane, channels.normalise(lane, pixel.first[lane]));
        return channels.gate(modulated, modulated) + pixel.second[lane];
      });
    });
  }
};

template <class P>
struct Backward {
  static constexpr int kWidth = P::kWidth;
  using Tally = GradientSums<kWidth>;

  NormProblem problem;
  const P *grad_y, *x;
  const float* statistics;
  P* grad_x;
  float *grad_scale, *grad_shift;

  __device__ Tally tally(const Place& place) const {
    const Channels<kWidth> channels(problem, statistics, place);
    Tally sums{};
    const auto load = [&](int64_t at) { return Two<P>{x[at], grad_y[at]}; };
    place.pixels.visit(load, [&](int64_t, const Two<P>& pixel) {
#pragma unroll
      for (int lane = 0; lane < kWidth; ++lane) {
        const float normalised = channels.normalise(lane, pixel.first[lane]);
        const float gradient = channels.gate(channels.modulate(lane, normalised), pixel.second[lane]);
        sums.shift[lane] += gradient;
        sums.scale[lane] += gradient * normalised;
      }
    });
    return sums;
  }

  __device__ void publish(const Place& place, const Tally& sums) const {
#pragma unroll
    for (int lane = 0; lane < kWidth; ++lane) {
      grad_shift[channel_index<kWidth>(problem, place) + lane] = sums.shift[lane];
      grad_scale[channel_index<kWidth>(problem, place) + lane] = sums.scale[lane];
    }
  }

  __device__ void rewrite(const Place& place) const {
    const Channels<kWidth> channels(problem, statistics, place);
    const float per_pixel = __fdividef(1.0f, static_cast<float>(problem.pixels));
    Tally means;
#pragma unroll
    for (int lane = 0; lane < kWidth; ++lane) {
      means.shift[lane] = grad_shift[channel_index<kWidth>(problem, place) + lane] * per_pixel;
      means.scale[lane] = grad_scale[channel_index<kWidth>(problem, place) + lane] * per_pixel;
    }
    const auto load = [&](int64_t at) { return Two<P>{x[at], grad_y[at]}; };
    place.pixels.visit(load, [&](int64_t at, const Two<P>& pixel) {
      grad_x[at] = P::of([&](int lane) {
        const float normalised = channels.normalise(lane, pixel.first[lane]);
        const float gradient = channels.gate(channels.modulate(lane, normalised), pixel.second[lane]);
        return (gradient - means.shift[lane] - normalised * means.scale[lane]) *
               (channels.scale[lane] * channels.inverse_deviation[lane]);
      });
    });
  }
};

Tiling tiling_of(const NormProblem& problem, int width, Queue queue) {
  return make_tiling(problem.samples, problem.pixels, problem.channels, width, queue);
}

}  // namespace

int64_t instance_norm_scratch_floats(const NormProblem& problem, Queue queue) {
  // The width is not known without the pointers. No tally is larger for each channel than Moments<1>.
  const int widest = pack_width(problem.type, problem.channels, {});
  const int chunks = std::max(tiling_of(problem, 1, queue).chunks, tiling_of(problem, widest, queue).chunks);
  return problem.samples * chunks * problem.channels * int64_t{sizeof(Moments<1>) / sizeof(float)};
}

void instance_norm_forward(const NormProblem& problem, const void* x, const void* skip, float epsilon,
                           void* y, float* statistics, float* scratch, Queue queue) {
  const int width = pack_width(problem.type, problem.channels, {x, skip, y});
  with_pack(problem.type, width, [&]<class P>(P) {
    const Forward<P> pass{problem, static_cast<const P*>(x), static_cast<const P*>(skip),
                          epsilon, static_cast<P*>(y),       statistics};
    run_pass(pass, tiling_of(problem, width, queue), scratch, queue);
  });
}

void instance_norm_backward(const NormProblem& problem, const void* grad_y, const void* x,
                            const float* statistics, void* grad_x, float* grad_scale, float* grad_shift,
                            float* scratch, Queue queue) {
  const int width = pack_width(problem.type, problem.channels, {grad_y, x, grad_x});
  with_pack(problem.type, width, [&]<class P>(P) {
    const Backward<P> pass{problem,    static_cast<const P*>(grad_y), static_cast<const P*>(x),
                           statistics, static_cast<P*>(grad_x),       grad_scale,
                           grad_shift};
    run_pass(pass, tiling_of(problem, width, queue), scratch, queue);
  });
}

}  // namespace zstgan::cuda
