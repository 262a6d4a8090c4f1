#include "composite/spared.h"

#include <array>
#include <numbers>

#include "composite/light.h"
#include "segment/regions.h"

namespace zstgan::subjects {
namespace {

using cpu::Colour;
using cpu::ramp;

// In sides of the crop: the radius below which a protrusion is thin, and that below which it may be a bill.
constexpr float kThin = 0.03f, kStout = 0.055f;
constexpr float kEyeRadii[] = {0.006f, 0.008f, 0.011f, 0.014f, 0.018f, 0.023f};
// In log brightness: how much darker than all around it a disc is, if it may be an eye and if it surely is.
constexpr float kFaintEye = 0.06f, kClearEye = 0.14f;
constexpr float kIrisRim = 0.25f;

// 1 where the subject is thinner than a disc can be, as a bill or a leg is: outside its morphological
// opening.
Plane<float> thinness(const Cells& cells, float share_of_side) {
  const float radius = share_of_side * cells.size().width;
  Plane<float> distances = generate(
      cells.size(), [&](std::size_t at) { return cells.masks.values[at][0] > kInside ? INFINITY : 0.f; });
  measure_distances(distances);
  for (float& distance : distances.values) distance = distance > radius ? 0 : INFINITY;
  measure_distances(distances);
  for (float& distance : distances.values) distance = ramp(distance, 1.2f * radius, 1.8f * radius);
  return distances;
}

// 1 for a colour that has another hue than `usual`, or is far darker. More of the same pigment is no
// contrast.
float contrast_with(Colour usual, Colour colour) {
  const Colour hue = usual - brightness(usual), own = colour - brightness(colour);
  const Colour apart = own - std::clamp(cpu::dot(own, hue) / (cpu::dot(hue, hue) + 1), 0.f, 4.f) * hue;
  return std::max(ramp(std::sqrt(cpu::dot(apart, apart)), 50, 80),
                  ramp(peak(colour) / (peak(usual) + 1), 0.45f, 0.3f));
}

// Where an accent part stands out in the photo, and the generator gives it no colour of its own, it stays.
Plane<float> accents_of(const Subject& subject, const Cells& cells, std::span<const int> parts) {
  Plane<float> accents = shares_of_parts(subject, cells, parts);
  Colour old{}, drawn{};
  for (std::size_t at = 0; at < accents.values.size(); ++at) {
    const float weight = (cells.masks.values[at][0] > kInside) * (1.001f - accents.values[at]);
    old += weight * cells.source.values[at];
    drawn += weight * cells.drawn.values[at];
  }
  const Colours before = blurred(cells.source), after = blurred(cells.drawn);
  for (std::size_t at = 0; at < accents.values.size(); ++at) {
    if (accents.values[at] == 0) continue;
    const Colour own = after.values[at] / (after.values[at][3] + 1e-4f);
    accents.values[at] *=
        contrast_with(old / (old[3] + 1e-4f), (before.values[at] + cells.source.values[at]) / 2) *
        (1 - contrast_with(drawn / (drawn[3] + 1e-4f), own));
  }
  return accents;
}

// Leaves the disc in the kept parts that is most evenly darker than its rim: an eye, or its pupil and iris.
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

}  // namespace

Plane<float> shares_of_parts(const Subject& subject, const Cells& cells, std::span<const int> parts) {
  if (parts.empty()) return Plane<float>(cells.size());
  std::vector<float> weights(subject.part_count());
  for (const int part : parts) weights.at(part) = 1;
  Plane<float> shares = part_map<float>(subject, weights, cells.size());
  for (float& share : shares.values) share = ramp(share, 0.15f, 0.5f);
  return shares;
}

Plane<float> redrawn_shares(const Subject& subject, const Cells& cells, const Compositing& settings,
                            const Plane<float>& kept) {
  Plane<float> redrawn(cells.size(), 1);
  const auto spare = [&](auto share_at) {
    for (std::size_t at = 0; at < redrawn.values.size(); ++at) redrawn.values[at] *= 1 - share_at(at);
  };
  const bool has_face = !settings.kept_parts.empty();
  if (has_face) {
    const Plane<float> thin = thinness(cells, kThin);
    spare([&](std::size_t at) { return thin.values[at] * kept.values[at]; });
    spare_eye(cells, kept, redrawn);
  }
  if (const float share = ramp(settings.keep, kRecolouringFrom, 1);
      share > 0 && !settings.accent_parts.empty()) {
    const Plane<float> accents = accents_of(subject, cells, settings.accent_parts);
    // On a face, only what juts out is an accent. A vivid cap or mask is plumage.
    const Plane<float> stout = has_face ? thinness(cells, kStout) : Plane<float>(cells.size(), 1);
    spare([&](std::size_t at) { return share * accents.values[at] * stout.values[at]; });
  }
  if (!settings.parts.empty()) {
    const Plane<float> chosen = part_map<float>(subject, settings.parts, cells.size());
    spare([&](std::size_t at) { return ramp(chosen.values[at], 0.6f, 0.25f); });
  }
  return redrawn;
}

}  // namespace zstgan::subjects
