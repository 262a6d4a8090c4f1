#include "composite/spared.h"

#include "composite/face.h"

namespace zstgan::subjects {
namespace {

using cpu::Colour;
using cpu::ramp;

constexpr float kThin = 0.03f;  // In sides of the crop: the radius below which a protrusion may be a leg.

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
  if (!settings.kept_parts.empty()) {
    const float radius = kThin * cells.size().width;
    const Plane<float> reach = protrusion(cells, radius);
    spare([&](std::size_t at) {
      return ramp(reach.values[at], 0.2f * radius, 0.8f * radius) * kept.values[at];
    });
    spare_eye(cells, kept, redrawn);
    spare_bill(cells, shares_of_parts(subject, cells, std::span(settings.kept_parts).first(1)), redrawn);
  }
  // On a face, a vivid cap or mask is plumage.
  std::vector<int> accent_parts = settings.accent_parts;
  for (const int part : settings.kept_parts) std::erase(accent_parts, part);
  if (const float share = ramp(settings.keep, kRecolouringFrom, 1); share > 0 && !accent_parts.empty()) {
    const Plane<float> accents = accents_of(subject, cells, accent_parts);
    spare([&](std::size_t at) { return share * accents.values[at]; });
  }
  if (!settings.parts.empty()) {
    const Plane<float> chosen = part_map<float>(subject, settings.parts, cells.size());
    spare([&](std::size_t at) { return ramp(chosen.values[at], 0.6f, 0.25f); });
  }
  return redrawn;
}

}  // namespace zstgan::subjects
