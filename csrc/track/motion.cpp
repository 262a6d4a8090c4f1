// Each search goes from a coarse copy to a fine one.
#include "track/motion.h"

namespace zstgan::subjects {
namespace {

using cpu::Colour;

constexpr int kCoarsestSide = 32;
constexpr float kUnrelated = 255;
// In levels for each pixel of a shift: where all shifts fit alike, the smallest wins.
constexpr float kReluctance = 0.01f;
// A squared slope, in levels a pixel. Flatter places keep the coarser level's flow.
constexpr float kFlat = 8;
constexpr int kFlowSteps = 2, kWarpSteps = 3, kSweeps = 8;
constexpr int kFinestWarpSide = 64;

float difference_at(const Colours& before, const Colours& after, int dx, int dy) {
  const Box shared = Box::of(before.size) & Box::of(after.size).moved(-dx, -dy);
  Colour sum{};
  float weight = 0;
  const int step = before.size.height > kCoarsestSide ? 2 : 1;
  for (int y = shared.top; y < shared.bottom; y += step) {
    for (int x = shared.left; x < shared.right; ++x) {
      const Colour own = before.at(x, y), apart = own - after.at(x + dx, y + dy);
      if (own[3] == 0) continue;
      sum += own[3] * cpu::most(apart, -apart);
      weight += own[3];
    }
  }
  return weight > 0 ? (sum[0] + sum[1] + sum[2]) / (3 * weight) : kUnrelated;
}

Shift whole_shift(const Colours& before, const Colours& after) {
  const bool is_coarsest = before.size.width <= kCoarsestSide;
  const Shift coarse = is_coarsest ? Shift{} : whole_shift(halved(before), halved(after));
  const int reach = is_coarsest ? before.size.width / 4 : 1;
  Shift best{0, 0, kUnrelated};
  float least = INFINITY;
  for (int j = -reach; j <= reach; ++j) {
    for (int i = -reach; i <= reach; ++i) {
      const float x = 2 * coarse.x + i, y = 2 * coarse.y + j;
      const float left_over = difference_at(before, after, static_cast<int>(x), static_cast<int>(y));
      const float cost = left_over + kReluctance * (std::abs(x) + std::abs(y));
      if (cost >= least) continue;
      least = cost;
      best = {x, y, left_over};
    }
  }
  return best;
}

// One step of Lucas and Kanade (1981) at every pixel.
void refine_flow(const Colours& before, const Colours& after, Colours& flow) {
  const int side = after.size.width;
  Colours slopes(after.size), pulls(after.size);
  for (int y = 1; y < side - 1; ++y) {
    for (int x = 1; x < side - 1; ++x) {
      const Colour own = after.at(x, y), lead = flow.at(x, y);
      if (own[3] == 0) continue;
      const Colour across = 0.5f * (after.at(x + 1, y) - after.at(x - 1, y)),
                   down = 0.5f * (after.at(x, y + 1) - after.at(x, y - 1));
      const Colour wanted =
          across * lead[0] + down * lead[1] + own - bilinear(before, x + lead[0], y + lead[1]);
      slopes.at(x, y) =
          own[3] * Colour{cpu::dot(across, across), cpu::dot(across, down), cpu::dot(down, down)};
      pulls.at(x, y) = own[3] * Colour{cpu::dot(across, wanted), cpu::dot(down, wanted)};
    }
  }
  slopes = blurred(slopes);
  pulls = blurred(pulls);
  for (std::size_t at = 0; at < flow.values.size(); ++at) {
    const float xx = slopes.values[at][0] + kFlat, xy = slopes.values[at][1],
                yy = slopes.values[at][2] + kFlat;
    const Colour pull = pulls.values[at] + kFlat * flow.values[at];
    flow.values[at] = Colour{yy * pull[0] - xy * pull[1], xx * pull[1] - xy * pull[0]} / (xx * yy - xy * xy);
  }
}

// The same step for the six numbers of a warp. Sweeps of Gauss-Seidel solve its normal equations.
void refine_warp(const Colours& before, const Colours& after, Warp& warp) {
  const int side = after.size.width;
  const float middle = (side - 1) / 2.f;
  const Colours moved = warped(before, warp);
  Colour slopes[2][2][3]{}, pulls[2]{}, step[2]{};
  for (int y = 1; y < side - 1; ++y) {
    for (int x = 1; x < side - 1; ++x) {
      const Colour own = moved.at(x, y), place{1.f * side, x - middle, y - middle};
      if (own[3] == 0) continue;
      const Colour slope[] = {0.5f * (after.at(x + 1, y) - after.at(x - 1, y)),
                              0.5f * (after.at(x, y + 1) - after.at(x, y - 1))};
      for (int a = 0; a < 2; ++a) {
        pulls[a] += own[3] * cpu::dot(slope[a], after.at(x, y) - own) * place;
        for (int b = 0; b < 2; ++b) {
          const Colour row = own[3] * (cpu::dot(slope[a], slope[b]) + (a == b)) * place;
          for (int n = 0; n < 3; ++n) slopes[a][b][n] += place[n] * row;
        }
      }
    }
  }
  for (int turn = 0; turn < 6 * kSweeps; ++turn) {
    const int a = turn % 2, n = turn / 2 % 3;
    step[a][n] += (pulls[a][n] - cpu::dot(slopes[a][0][n], step[0]) - cpu::dot(slopes[a][1][n], step[1])) /
                  (slopes[a][a][n][n] + 1);
  }
  warp = {warp.across + step[0], warp.down + step[1]};
}

Colours flow_between(const Colours& before, const Colours& after) {
  Colours flow(after.size);
  if (after.size.width > kCoarsestSide) {
    const Colours coarse = find_flow(before, after);
    for (int y = 0; y < flow.size.height; ++y) {
      for (int x = 0; x < flow.size.width; ++x)
        flow.at(x, y) = bilinear(coarse, 0.5f * x - 0.25f, 0.5f * y - 0.25f);
    }
  }
  for (int step = 0; step < kFlowSteps; ++step) refine_flow(before, after, flow);
  return flow;
}

}  // namespace

Shift find_shift(const Colours& before, const Colours& after) {
  const Shift whole = whole_shift(before, after);
  const int x = static_cast<int>(whole.x), y = static_cast<int>(whole.y);
  // The tip of a V through the differences on either side.
  const auto fraction = [&](int dx, int dy) {
    const float back = difference_at(before, after, x - dx, y - dy),
                on = difference_at(before, after, x + dx, y + dy);
    const float steepness = std::max(back, on) - whole.difference;
    return steepness > 0 ? std::clamp((back - on) / (2 * steepness), -0.5f, 0.5f) : 0;
  };
  return {whole.x + fraction(1, 0), whole.y + fraction(0, 1), whole.difference};
}

Warp find_warp(const Colours& before, const Colours& after, Warp guess) {
  const int side = after.size.width;
  if (side > kCoarsestSide) guess = find_warp(halved(before), halved(after), guess);
  for (int step = 0; step < kWarpSteps && side <= kFinestWarpSide; ++step) refine_warp(before, after, guess);
  return guess;
}

Colours find_flow(const Colours& before, const Colours& after) {
  Colours flow = flow_between(halved(before), halved(after));
  for (Colour& lead : flow.values) lead *= 2;
  return flow;
}

}  // namespace zstgan::subjects
