// Guided upsampling. With up() the bicubic enlargement,
//
//   output = sharpened up(result) + up(gain) * (photo - up(small)).
//
// The bracket is the detail that the networks never saw. The gain is a 3 x 3 colour matrix for each small
// pixel, fitted to how the result follows the source around it (He et al., Guided Image Filtering). So an
// edge that the result kept gets the photo's sharpness in the new colours, and one that it painted over
// leaves no ghost. Edges that only the result has are steepened instead.
//
// Layout: a colour is one vector of four floats. All that depends on neighbours is worked out at the small
// scale, and a full-size pixel costs one interpolation, or a copy where nothing changed.
#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "ops/cpu/image/colour.h"
#include "ops/cpu/image/framing.h"
#include "ops/cpu/image/taps.h"
#include "ops/cpu/parallel.h"

namespace zstgan::cpu {
namespace {

using std::int64_t;

// Changes, in levels. A soft mask moves the whole background a little, and that is not painting.
constexpr float kLeak = 6, kSurelyPainted = 16, kWhollyPainted = 40;
// The variance of the source, in levels squared, below which the fit gives way to the guess.
constexpr float kDoubt = 100;
constexpr float kSharpening = 3;

using Matrix = std::array<Colour, 3>;  // by columns

constexpr Colour kLuma{0.299f, 0.587f, 0.114f};
constexpr Matrix kIdentity{Colour{1, 0, 0}, Colour{0, 1, 0}, Colour{0, 0, 1}};

Colour times(const Matrix& m, Colour c) { return m[0] * c[0] + m[1] * c[1] + m[2] * c[2]; }

Matrix inverse_of_symmetric(const Matrix& m) {
  const auto cross = [](Colour a, Colour b) {
    return Colour{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  };
  const float determinant = dot(m[0], cross(m[1], m[2]));
  return {cross(m[1], m[2]) / determinant, cross(m[2], m[0]) / determinant, cross(m[0], m[1]) / determinant};
}

// A small pixel before and after the networks.
struct Change {
  Colour before{}, after{};
  float paint = 0;  // from 0, untouched, to 1
};

class Changes {
 public:
  Changes(Rgb small, Rgb result) : size_(small.size) {
    changes_.reserve(size_.area());
    for (int y = 0; y < size_.height; ++y) {
      for (int x = 0; x < size_.width; ++x) {
        const Colour before = load(small.row(y) + 3 * x), step = load(result.row(y) + 3 * x) - before;
        const Colour steps = most(step, -step);
        const float largest = std::max({steps[0], steps[1], steps[2]});
        changes_.push_back({before, before + ramp(largest, kLeak, kSurelyPainted) * step,
                            ramp(largest, kLeak, kWhollyPainted)});
      }
    }
  }

  // The border repeats.
  const Change& at(int x, int y) const {
    return changes_[std::clamp(y, 0, size_.height - 1) * int64_t{size_.width} +
                    std::clamp(x, 0, size_.width - 1)];
  }

  // Calls visit(neighbour, weight) over a window with this profile along both axes.
  template <int N, class Visit>
  void around(int x, int y, const float (&profile)[N], Visit visit) const {
    for (int j = 0; j < N; ++j) {
      for (int i = 0; i < N; ++i) visit(at(x + i - N / 2, y + j - N / 2), profile[i] * profile[j]);
    }
  }

  template <int N>
  Change mean(int x, int y, const float (&profile)[N]) const {
    Change sum;
    around(x, y, profile, [&](const Change& near, float weight) {
      sum = {sum.before + weight * near.before, sum.after + weight * near.after,
             sum.paint + weight * near.paint};
    });
    return sum;
  }

 private:
  ImageSize size_;
  std::vector<Change> changes_;
};

constexpr float kNarrow[] = {1 / 4.f, 2 / 4.f, 1 / 4.f};
constexpr float kWide[] = {1 / 64.f, 6 / 64.f, 15 / 64.f, 20 / 64.f, 15 / 64.f, 6 / 64.f, 1 / 64.f};

// The gain where the source is too flat to tell: under paint, the photo's detail shades the new colour.
Matrix guess_gain(const Change& change) {
  constexpr float kNearBlack = 24, kMostTint = 1.5f;
  const Colour tint =
      least((change.after + kNearBlack) / (dot(change.before, kLuma) + kNearBlack), Colour{} + kMostTint);
  Matrix gain;
  for (int c = 0; c < 3; ++c) gain[c] = kIdentity[c] + change.paint * (tint * kLuma[c] - kIdentity[c]);
  return gain;
}

// Least squares of after on before, drawn towards the guess.
Matrix fit_gain(const Changes& changes, int x, int y, const Change& mean) {
  Matrix variance = kIdentity, covariance = guess_gain(changes.at(x, y));
  changes.around(x, y, kNarrow, [&](const Change& near, float weight) {
    const Colour before = near.before - mean.before, after = near.after - mean.after;
    for (int c = 0; c < 3; ++c) {
      variance[c] += weight / kDoubt * before[c] * before;
      covariance[c] += weight / kDoubt * before[c] * after;
    }
  });
  const Matrix inverse = inverse_of_symmetric(variance);
  return {times(covariance, inverse[0]), times(covariance, inverse[1]), times(covariance, inverse[2])};
}

// All that a full-size pixel needs from the small scale.
struct Guide {
  Colour before{}, after{};
  Colour sharpened{}, darkest{}, brightest{};
  Matrix gain{};
  bool painted = false;

  void add(float weight, const Guide& other) {
    before += weight * other.before;
    after += weight * other.after;
    sharpened += weight * other.sharpened;
    darkest += weight * other.darkest;
    brightest += weight * other.brightest;
    for (int c = 0; c < 3; ++c) gain[c] += weight * other.gain[c];
    painted |= other.painted;
  }

  // Sharpening stops at the colours on either side of an edge, so it draws no halo.
  Colour apply(Colour photo) const {
    return least(most(sharpened, least(darkest, after)), most(brightest, after)) +
           times(gain, photo - before);
  }
};

// `enlarged` runs from 0, for a photo of about the networks' scale, to 1.
Guide make_guide(const Changes& changes, int x, int y, float enlarged) {
  const Change& here = changes.at(x, y);
  Guide guide{here.before, here.after, here.after, here.after, here.after, kIdentity};
  const Change narrow = changes.mean(x, y, kNarrow);
  if (narrow.paint == 0) return guide;

  guide.painted = true;
  guide.gain = fit_gain(changes, x, y, narrow);
  // What the networks drew between two scales, and the photo does not explain.
  const auto drawn = [&](const Change& fine, const Change& coarse) {
    return fine.after - coarse.after - times(guide.gain, fine.before - coarse.before);
  };
  // Enlarged, the finest scale shows as stairs and a grid. It goes, and the next one is made stronger.
  const Colour touch_up = kSharpening * drawn(narrow, changes.mean(x, y, kWide)) - drawn(here, narrow);
  guide.sharpened += enlarged * ramp(narrow.paint, 0, 0.25f) * touch_up;
  changes.around(x, y, kNarrow, [&](const Change& near, float) {
    guide.darkest = least(guide.darkest, near.after);
    guide.brightest = most(guide.brightest, near.after);
  });
  return guide;
}

std::vector<Guide> make_guides(Rgb small, Rgb result, float enlarged, int threads) {
  const Changes changes(small, result);
  std::vector<Guide> guides(small.size.area());
  parallel_for(small.size.height, threads, [&](int64_t y) {
    for (int x = 0; x < small.size.width; ++x) {
      guides[y * small.size.width + x] = make_guide(changes, x, static_cast<int>(y), enlarged);
    }
  });
  return guides;
}

Guide interpolate(const Guide* first, int64_t step, const std::vector<float>& weights) {
  Guide sum;
  for (std::size_t tap = 0; tap < weights.size(); ++tap) sum.add(weights[tap], first[tap * step]);
  return sum;
}

}  // namespace

void restore(Rgb photo, Rgb small, Rgb result, WritableRgb output, int threads) {
  if (result.size != small.size || output.size != photo.size) {
    throw std::invalid_argument("The result must have the size of small, and the output that of the photo.");
  }
  const int width = photo.size.width, height = photo.size.height, small_width = small.size.width;
  if (photo.size == small.size) {
    for (int y = 0; y < height; ++y) std::memcpy(output.row(y), result.row(y), 3 * std::size_t(width));
    return;
  }
  threads = useful_threads(threads, photo.size.area());
  const float enlargement = static_cast<float>(width) / small_width;
  const std::vector<Guide> guides = make_guides(small, result, ramp(enlargement, 1, 3), threads);
  const std::vector<Taps> across = make_taps(small_width, 0, small_width, width);
  const std::vector<Taps> down = make_taps(small.size.height, 0, small.size.height, height);

  parallel_for(height, threads, [&](int64_t y) {
    std::vector<Guide> line;
    line.reserve(small_width);
    const Guide* top = &guides[int64_t{down[y].first} * small_width];
    for (int x = 0; x < small_width; ++x) line.push_back(interpolate(top + x, small_width, down[y].weights));

    std::uint8_t* pixel = output.row(y);
    std::memcpy(pixel, photo.row(y), 3 * std::size_t(width));
    for (const Taps& taps : across) {
      const Guide* left = &line[taps.first];
      if (std::any_of(left, left + taps.weights.size(), [](const Guide& guide) { return guide.painted; })) {
        store(pixel, interpolate(left, 1, taps.weights).apply(load(pixel)));
      }
      pixel += 3;
    }
  });
}

}  // namespace zstgan::cpu
