// A guided filter (He et al., 2010): around each cell, the generator's colours are regressed on the photo's
// brightness. Where the generator has drawn over an edge, the slope comes out flat, and where the photo has
// only grain, it stays at that of a matte surface in changing light.
#include "composite/layer.h"

#include <numeric>

#include "composite/light.h"
#include "composite/spared.h"
#include "segment/regions.h"

namespace zstgan::subjects {
namespace {

using cpu::Colour;
using cpu::ramp;

// A black subject that turns white would show its noise, so the gain of the photo's detail is limited.
constexpr float kMostGain = 1.8f;
constexpr float kPlainContrast = 1.2f;  // A plain subject shows its form by shading alone.
// In levels: the local contrast below which the photo's detail counts as grain, where the generator draws,
// and where it only recolours a marked or a plain subject.
constexpr float kGrainDrawn = 5, kGrainMarked = 30, kGrainPlain = 150;
// In log brightness: the depth at which broad shading is flattened, on those two.
constexpr float kShadeMarked = 0.3f, kShadePlain = 2.5f;
// Light that reaches a fold has passed through or off the subject, and has lost some of its blue.
constexpr Colour kWarmShade{0.93f, 0.97f, 1.1f, 1};
constexpr float kDepthDrawn = 16, kDepthKept = 250;
// Levels: what the brightest parts of a subject may reach, and the least share of its light that this leaves.
constexpr float kHighlights = 242, kLeastHeadroom = 0.985f;
constexpr float kShoulder = 225;  // from which brighter levels are compressed
constexpr float kSharedLoss = 0.7f;
// In sides of the crop: the band along its edge where the generator's padding shows, so that nothing may grow
// there.
constexpr float kGrowthMargin = 0.02f;
constexpr float kSpeck = 0.002f;  // of the crop's area

// The generator's alpha outside the coverage, continued inwards across the coverage's rim.
Plane<float> growth_of(const Cells& cells) {
  const Colours outside = generate(cells.size(), [&](std::size_t at) {
    const Colour masks = cells.masks.values[at];
    return Colour{std::max(cells.drawn.values[at][3] - masks[2], 0.f), 1 - masks[2], masks[1] - masks[0]};
  });
  const Colours around = smoothed(outside);
  const int side = cells.size().width;
  Plane<float> shares = generate(cells.size(), [&](std::size_t at) {
    const Colour own = outside.values[at], near = around.values[at];
    const float growth = std::min(1.f, own[0] + (1 - own[1]) * ramp(near[0] / (near[1] + 1e-3f), 0.3f, 0.7f));
    const int x = static_cast<int>(at % side), y = static_cast<int>(at / side);
    const int room = std::min({x, y, side - 1 - x, side - 1 - y});
    return growth * ramp(own[2], 0.6f, 0.3f) * ramp(room, kGrowthMargin * side, 2 * kGrowthMargin * side);
  });
  // The generator leaves pinholes in what it grows, and sheds crumbs.
  for (const float fill : {1.f, 0.f}) {
    const Plane<float> unlike = generate(cells.size(), [&](std::size_t at) {
      return std::abs(std::max(shares.values[at], cells.masks.values[at][0]) - fill);
    });
    for (const Region& region : regions_above(0.3f, unlike.values.data(), unlike.size, side)) {
      if (region.area > kSpeck * side * side) continue;
      for (const Run run : region.runs) shares.fill(run.box().grown(fill > 0 ? 2 : 1), fill);
    }
  }
  return shares;
}

// The share of the photo's shading that the generator's colours already have.
float shading_drawn(const Colours& means, const Shading& shading, const Plane<float>& weights) {
  Colour sums{};
  float total = 1e-6f;
  for (std::size_t at = 0; at < means.values.size(); ++at) {
    if (weights.values[at] < kInside) continue;
    const float own = shading.levels.values[at],
                drawn = std::log(std::max(brightness(means.values[at]), 0.f) + kNearBlack);
    sums += Colour{own, drawn, own * own, own * drawn};
    total += 1;
  }
  sums /= total;
  return std::clamp((sums[3] - sums[0] * sums[1]) / (sums[2] - sums[0] * sums[0] + 1e-4f), 0.f, 1.f);
}

// Moves each part's mean by a share of the way to the colour that is wanted. The generator only comes near
// it.
void match_colours(Colours& colours, const Subject& subject, std::span<const Colour> wanted,
                   const Plane<float>& weights, float share) {
  const std::vector<Colour> sums = part_sums(subject, colours, weights);
  Colour usual{0, 0, 0, 1e-6f};
  std::vector<Colour> errors;
  for (std::size_t part = 0; part < sums.size(); ++part) {
    errors.push_back(sums[part][3] * wanted[part] - sums[part]);
    errors.back()[3] = sums[part][3];
    usual += errors.back();
  }
  for (Colour& error : errors) error = (error + 0.01f * usual) / (error[3] + 0.01f * usual[3]);
  const Colours offsets = part_map<Colour>(subject, errors, colours.size);
  for (std::size_t at = 0; at < offsets.values.size(); ++at) colours.values[at] += share * offsets.values[at];
}

// Over a few cells, brightness should rise and fall as the photo's does. The generator's own blotches, and
// those of the tints, give way by a share.
void restore_shading(Layer& layer, const Plane<float>& weights, float share) {
  const auto [width, height] = weights.size;
  const Colours tones = generate(weights.size, [&](std::size_t at) {
    const Colour colour = layer.colours.values[at];
    return Colour{std::log(std::max(brightness(colour), 0.f) + kNearBlack), std::log(colour[3] + kNearBlack),
                  0, 1};
  });
  const Colours broad = smoothed(
      halved(generate(weights.size, [&](std::size_t at) { return weights.values[at] * tones.values[at]; })));
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if (weights.at(x, y) < 0.01f) continue;
      Colour& colour = layer.colours.at(x, y);
      const Colour near = bilinear(broad, 0.5f * x - 0.25f, 0.5f * y - 0.25f),
                   band = tones.at(x, y) - near / (near[3] + 1e-6f);
      const float gain = brightness(layer.slopes.at(x, y)) * (colour[3] + kNearBlack) /
                         (std::max(brightness(colour), 0.f) + kNearBlack);
      const float change =
          share * std::min(weights.at(x, y), 1.f) * (std::min(gain, kMostGain) * band[1] - band[0]);
      colour += (std::exp(change) - 1) * (colour + kNearBlack) * Colour{1, 1, 1, 0};
    }
  }
}

// A white or a yellow that is already at its brightest has no room for the photo's highlights.
void make_headroom(Colours& colours, const Plane<float>& weights) {
  const Plane<float> peaks = generate(colours.size, [&](std::size_t at) {
    const Colour colour = colours.values[at];  // One channel may clip, while the others show the shading.
    return 3 * brightness(colour) - peak(colour) + peak(-colour);
  });
  const float gain =
      std::clamp(kHighlights / (quantile_inside(peaks, weights, 0.9f) + 1), kLeastHeadroom, 1.f);
  for (Colour& colour : colours.values) {
    const Colour excess = cpu::most(gain * colour - kShoulder, Colour{}) * Colour{1, 1, 1, 0};
    const Colour lost = excess - excess / (1 + excess / (255 - kShoulder));
    // The other channels give way a little too, or a peach would turn yellow.
    const Colour shared = kSharedLoss * peak(lost) / (peak(colour) + 1) * colour * Colour{1, 1, 1, 0};
    colour = colour * Colour{gain, gain, gain, 1} - cpu::most(lost, shared);
  }
}

}  // namespace

Layer make_layer(const Subject& subject, const Cells& cells, const Compositing& settings,
                 Correction correction) {
  const ImageSize size = cells.size();
  const float defocus = cells.defocus, exposure = std::min(exposure_of(cells), correction.dimming);
  const Plane<float> kept = shares_of_parts(subject, cells, settings.kept_parts);
  Layer layer{Colours(size), Colours(size), Colours(size, Colour{0, 1})};
  const Colours core = eroded(cells.masks);
  if (settings.keep < 0.5f && subject.user_mask.box.empty()) {
    const Plane<float> growth = growth_of(cells);
    // New petals are solid where the matte would let a dark fold of the old ones through.
    for (std::size_t at = 0; at < growth.values.size(); ++at)
      layer.shares.values[at][0] = std::max(growth.values[at], ramp(core.values[at][0], 0.8f, 0.95f)) *
                                   (kept.values[at] < 0.5f && defocus < 0.5f);
  }
  const Plane<float> redrawn = redrawn_shares(subject, cells, settings, kept);
  for (std::size_t at = 0; at < redrawn.values.size(); ++at) layer.shares.values[at][1] = redrawn.values[at];

  // On the rim, both the photo and the generator's colours are half background.
  const Plane<float> trust = generate(size, [&](std::size_t at) {
    const float inside = std::max(ramp(core.values[at][0], 0.5f, 0.9f), layer.shares.values[at][0]);
    return inside * ramp(cells.drawn.values[at][3], 0.2f, 0.7f) +
           0.02f * cells.masks.values[at][0] * cells.masks.values[at][0];
  });
  Colours values = generate(size, [&](std::size_t at) {
    return cells.drawn.values[at] / std::max(cells.drawn.values[at][3], 0.05f);
  });
  if (const float share = ramp(settings.keep, kRecolouringFrom, 1);
      share > 0 && !correction.part_colours.empty())
    match_colours(values, subject, correction.part_colours, trust, share);
  if (const float share = ramp(settings.keep, kDetailFrom, 0) * (1 - defocus);
      share > 0 && !correction.in_front.empty())
    cast_shadows(values, subject, correction.in_front, share);
  for (std::size_t at = 0; at < values.values.size(); ++at) {
    values.values[at] *= exposure;
    values.values[at][3] = brightness(cells.source.values[at]);
  }
  const Colours sums =
      smoothed(generate(size, [&](std::size_t at) { return trust.values[at] * values.values[at]; }));
  const Colours products = smoothed(generate(
      size, [&](std::size_t at) { return trust.values[at] * values.values[at][3] * values.values[at]; }));
  const Colours totals = smoothed(generate(size, [&](std::size_t at) { return Colour{trust.values[at]}; }));
  const Colour usual = std::accumulate(sums.values.begin(), sums.values.end(), Colour{}) /
                       (std::accumulate(totals.values.begin(), totals.values.end(), Colour{})[0] + 1e-6f);

  constexpr float kLeastTotal = 1e-5f;
  const auto local = [&](const Colours& weighted, Colour fallback, std::size_t at) {
    return (weighted.values[at] + kLeastTotal * fallback) / (totals.values[at][0] + kLeastTotal);
  };
  const Colours means = generate(size, [&](std::size_t at) { return local(sums, usual, at); });
  const float everywhere = std::max(ramp(settings.keep, kDetailFrom, 1), defocus);
  const bool keeps_detail = everywhere > 0 || !settings.kept_parts.empty();
  const Shading shading = keeps_detail ? shading_of(subject, means, trust) : Shading{Plane<float>(size), 0};
  const float drawn = everywhere > 0 ? shading_drawn(means, shading, trust) : 0;
  const float shade = std::lerp(kShadeMarked, kShadePlain, shading.plainness * shading.plainness);
  // White has no room for brighter highlights, so more contrast would only grey it.
  const float contrast =
      std::lerp(1.f, kPlainContrast,
                everywhere * shading.plainness * ramp(brightness(usual), kShoulder, kShoulder - 40));
  const Colours tints = everywhere > 0 ? tints_of(cells, trust) : Colours(size);

  for (std::size_t at = 0; at < values.values.size(); ++at) {
    const Colour mean = means.values[at], covariance = local(products, usual[3] * usual, at) - mean[3] * mean;
    const float detail = std::max(everywhere, kept.values[at]);
    Colour colour = mean + std::min(trust.values[at], 1.f) * (1 - detail) * (values.values[at] - mean);
    const float lightness = std::max(brightness(mean), 0.f) + kNearBlack, was = usual[3] + kNearBlack;
    const Colour matte = (mean + kNearBlack) / lightness * kWarmShade;
    const float gain = std::min(contrast * std::sqrt(lightness / (mean[3] + kNearBlack)), kMostGain);

    const float level = shading.levels.values[at] / (1 + std::abs(shading.levels.values[at]) / shade);
    const float missing =
        everywhere > 0
            ? everywhere * std::max(std::clamp(std::pow(was / lightness, 0.7f), 0.75f, 1.7f) - drawn, 0.f)
            : 0;
    // Levels near black are compressed, but a fold that no light reaches must stay dark.
    const float depth = everywhere * shading.plainness * ramp(mean[3] / (usual[3] + 1), 0.55f, 0.15f);
    const float own = colour[3], change = everywhere > 0 ? std::exp(missing * level - 0.5f * depth) : 1;
    colour = lit(tinted(colour, (everywhere * shading.plainness - depth) * tints.values[at]), matte,
                 lightness * (change - 1));
    colour[3] = own;
    layer.colours.values[at] = colour;

    // An eye must survive whatever the generator made of it.
    const float grain =
        std::lerp(kGrainDrawn,
                  std::lerp(kGrainMarked, kGrainPlain, std::max(shading.plainness, kept.values[at])), detail);
    Colour& slope = layer.slopes.values[at];
    slope = (cpu::most(covariance, Colour{}) + grain * grain * gain * std::sqrt(change) * matte) /
            (std::max(covariance[3], 0.f) + grain * grain);
    slope[3] =
        std::lerp(kDepthDrawn, kDepthKept, std::max(detail, settings.keep) * std::max(detail, settings.keep));
  }
  if (everywhere > 0) {
    restore_shading(layer, trust, everywhere);
    make_headroom(layer.colours, trust);
  }
  if (correction.detail && !correction.detail->levels.empty() && everywhere < 1) {
    layer.detail = colours_of(correction.detail->levels.data(), correction.detail->size);
    for (Colour& level : layer.detail.values)
      level = exposure * (1 - everywhere) * (level - Detail::kNone) * Colour{1, 1, 1, 0};
    for (std::size_t at = 0; at < kept.values.size(); ++at) layer.shares.values[at][2] = 1 - kept.values[at];
  }
  return layer;
}

}  // namespace zstgan::subjects
