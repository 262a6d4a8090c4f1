#include "composite/face.h"

#include <array>
#include <numbers>

#include "composite/light.h"
#include "segment/regions.h"

namespace zstgan::subjects {
namespace {

using cpu::Colour;
using cpu::ramp;

constexpr float kEyeRadii[] = {0.006f, 0.008f, 0.011f, 0.014f, 0.018f, 0.023f};  // in sides of the crop
// In log brightness: how much darker than all around it a disc is, if it may be an eye and if it surely is.
constexpr float kFaintEye = 0.06f, kClearEye = 0.14f;
constexpr float kIrisRim = 0.25f;
// In radii of the head: the disc that no bill holds, and the least that a bill juts out.
constexpr float kSkull = 0.8f, kShortestBill = 0.14f;
// The same, back from where a bill leaves the skull: its usual base, where there is only plumage, and where
// the head ends.
constexpr float kBase = 0.2f, kPlumage = 0.6f, kNape = 1.6f;
constexpr float kColourSway = 0.4f;  // how far the colours can move that base

// For each cell that `is_inside`, the distance to the nearest that is not.
template <class Predicate>
Plane<float> depths(ImageSize size, Predicate is_inside) {
  Plane<float> distances = generate(size, [&](std::size_t at) { return is_inside(at) ? INFINITY : 0.f; });
  measure_distances(distances);
  return distances;
}

// A kernel density estimate, in which dark colours stay apart and shade counts half.
float likelihood(Colour colour, std::span<const Colour> samples) {
  constexpr float kBandwidth = 0.8f, kFloor = 2e-3f;
  float sum = 0, count = 0;
  for (std::size_t n = 0; n < samples.size(); n += 1 + samples.size() / 64, ++count) {
    const Colour apart = colour - samples[n] - 0.5f * brightness(colour - samples[n]);
    const float near = 1 / (1 + cpu::dot(apart, apart) / (kBandwidth * kBandwidth));
    sum += near * near;
  }
  return kFloor + sum / std::max(count, 1.f);
}

}  // namespace

Plane<float> protrusion(const Cells& cells, float radius) {
  const Plane<float> inner =
      depths(cells.size(), [&](std::size_t at) { return cells.masks.values[at][0] > kInside; });
  Plane<float> distances = depths(cells.size(), [&](std::size_t at) { return inner.values[at] <= radius; });
  for (float& distance : distances.values) distance -= radius;
  return distances;
}

void spare_eye(const Cells& cells, const Plane<float>& kept, Plane<float>& redrawn) {
  constexpr int kRays = 16, kMostFlat = 1;
  const int side = cells.size().width;
  const Plane<float> tones = generate(cells.size(), [&](std::size_t at) {
    const bool is_face = kept.values[at] > 0 && cells.masks.values[at][0] > kInside;
    return is_face ? std::log(brightness(cells.source.values[at]) + kNearBlack) : 0.f;
  });
  std::array<std::array<float, 2>, kRays> rays;
  for (int ray = 0; ray < kRays; ++ray) {
    const float angle = 2 * std::numbers::pi_v<float> * ray / kRays;
    rays[ray] = {std::cos(angle), std::sin(angle)};
  }
  const auto tone = [&](float x, float y, int ray, float reach) {
    return bilinear(tones, x + reach * rays[ray][0], y + reach * rays[ray][1]);
  };
  struct {
    float depth = kFaintEye, x = 0, y = 0, radius = 0;
  } eye;
  for (int at = 0; at < side * side; ++at) {
    if (kept.values[at] < kInside || cells.masks.values[at][0] < 0.9f) continue;
    for (const float share : kEyeRadii) {
      const float x = at % side, y = at / side, radius = share * side;
      std::array<float, kRays> steps;
      int flat = 0;  // A catchlight spoils one ray, and a stripe two or more.
      for (int ray = 0; ray < kRays && flat <= kMostFlat; ++ray) {
        // On a dark head, only a thin ring around the eye is paler.
        steps[ray] = std::max(tone(x, y, ray, 1.1f * radius), tone(x, y, ray, 1.4f * radius)) -
                     tone(x, y, ray, 0.6f * radius);
        flat += steps[ray] <= eye.depth;
      }
      if (flat > kMostFlat) continue;
      std::ranges::sort(steps);
      eye = {steps[kMostFlat], x, y, radius};
    }
  }
  // Around a pupil, a pale iris ends at a dark rim.
  for (const float reach : {2.8f * eye.radius, 2.3f * eye.radius, 1.9f * eye.radius, 1.6f * eye.radius}) {
    int rimmed = 0;
    for (int ray = 0; ray < kRays; ++ray)
      rimmed += tone(eye.x, eye.y, ray, 0.75f * reach) - tone(eye.x, eye.y, ray, 1.1f * reach) > kIrisRim;
    if (rimmed < kRays - 3) continue;
    eye.radius = reach;
    break;
  }
  const float sureness = ramp(eye.depth, kFaintEye, kClearEye);
  for (int at = 0; at < side * side && sureness > 0; ++at) {
    const float across = at % side - eye.x, down = at / side - eye.y;
    redrawn.values[at] *=
        1 - sureness * ramp(std::sqrt(across * across + down * down), eye.radius + 0.5f, eye.radius - 0.5f);
  }
}

void spare_bill(const Cells& cells, const Plane<float>& face, Plane<float>& redrawn) {
  const int side = cells.size().width;
  const auto is_face = [&](std::size_t at) {
    return std::min(face.values[at], cells.masks.values[at][0]) > kInside;
  };
  const Plane<float> depth = depths(cells.size(), is_face);
  const float head = std::ranges::max(depth.values);
  if (head < 2 || head > side) return;
  const Plane<float> reach = protrusion(cells, kSkull * head);
  int tip = 0;
  float length = 0;
  for (int at = 0; at < side * side; ++at) {
    if (is_face(at) && reach.values[at] > length) length = reach.values[tip = at];
  }
  if (length < kShortestBill * head || length > side) return;

  const auto place_of = [&](int at) {
    const float across = at % side - tip % side, down = at / side - tip / side;
    return (std::sqrt(across * across + down * down) - length) / head;
  };
  const auto colour_of = [&](int at) {
    const Colour levels = cpu::most(cells.source.values[at], Colour{});
    return Colour{std::sqrt(levels[0]), std::sqrt(levels[1]), std::sqrt(levels[2])};
  };
  std::vector<Colour> bill, plumage;
  for (int at = 0; at < side * side; ++at) {
    if (depth.values[at] <= 1) continue;  // The rim is half background.
    if (const float place = place_of(at); place < 0)
      bill.push_back(colour_of(at));
    else if (kPlumage < place && place < kNape)
      plumage.push_back(colour_of(at));
  }
  const Colours votes = blurred(generate(cells.size(), [&](std::size_t at) {
    if (cells.masks.values[at][0] <= kInside || place_of(at) > kNape || bill.empty()) return Colour{};
    return Colour{std::log(likelihood(colour_of(at), bill) / likelihood(colour_of(at), plumage)), 1};
  }));
  for (int at = 0; at < side * side; ++at) {
    const Colour vote = votes.values[at];
    const float base = kBase + std::clamp(vote[0] / (vote[1] + 1e-6f) / 6, -kColourSway, kColourSway);
    redrawn.values[at] *= ramp(place_of(at), base - 0.08f, base + 0.08f);
  }
}

}  // namespace zstgan::subjects
