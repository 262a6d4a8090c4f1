// A crop's confidence is shared with the neighbours in it, but the scores of its boxes are a subject's own.
#include "segment/strays.h"

#include <complex>
#include <numbers>

#include "ops/cpu/inference/sketch.h"
#include "segment/colours.h"

namespace zstgan::subjects {
namespace {

using cpu::Colour;

// A subject is in doubt if its merit is below this, and below this share of the best one's.
constexpr float kLeastMerit = 0.21f, kLeastShare = 0.45f;
// In levels. Cloth and paper are often as white as a subject, so only a vivid colour counts as alike.
constexpr float kLeastChroma = 40, kAlike = 30;
constexpr int kRays = 16, kMostOpenRays = 7, kSteps = 8;
constexpr double kLongestAmong = 1.6;  // in usual lengths of the trusted ones

float merit_of(const Subject& subject) {
  if (subject.boxes.empty()) return 1;
  const int side = subject.size() / cpu::kPartStride;
  const auto centre = [](int cell) { return cell * cpu::kPartStride + cpu::kPartStride / 2; };
  const std::span scores = std::span(subject.boxes).last(side * side);
  float sum = 0, area = 1e-6f;
  for (int cell = 0; cell < side * side; ++cell) {
    const bool is_inside = subject.mask.at(centre(cell % side), centre(cell / side)) > kInside;
    sum += is_inside * scores[cell];
    area += is_inside;
  }
  return subject.confidence * sum / area;
}

// Whether most ways out from it soon meet one of the others.
bool lies_among(const Subject& subject, std::span<const Subject* const> others, double reach) {
  const Box box = subject.box;
  if (box.length() > kLongestAmong * reach) return false;
  const std::complex centre((box.left + box.right) / 2.0, (box.top + box.bottom) / 2.0);
  int open = 0;
  for (int ray = 0; ray < kRays; ++ray) {
    bool is_met = false;
    for (int step = 1; step <= kSteps && !is_met; ++step) {
      const std::complex place =
          centre + std::polar(reach * step / kSteps, 2 * std::numbers::pi * ray / kRays);
      is_met = std::ranges::any_of(
          others, [&](const Subject* other) { return other->covers(place.real(), place.imag()); });
    }
    open += !is_met;
  }
  return open <= kMostOpenRays;
}

}  // namespace

void drop_strays(std::vector<Subject>& subjects, float least_confidence) {
  if (subjects.size() < 2) return;
  std::vector<float> merits;
  for (const Subject& subject : subjects)
    merits.push_back(subject.confidence >= least_confidence ? merit_of(subject) : -1);
  const float least = std::min(kLeastMerit, kLeastShare * std::ranges::max(merits));
  if (std::ranges::min(merits) >= least) return;

  std::vector<Colour> colours, trusted;
  double lengths = 0, squares = 0;
  for (std::size_t n = 0; n < subjects.size(); ++n) {
    colours.push_back(mean_of(colours_of(subjects[n])));
    if (merits[n] < least) continue;
    trusted.push_back(colours[n]);
    lengths += subjects[n].box.length();
    squares += std::pow(subjects[n].box.length(), 2);
  }
  const double usual = squares / lengths;

  // One that is blurred or half hidden scores badly too, but has the colour of its like, or lies among them.
  std::vector<const Subject*> sure;
  std::vector<bool> stays;
  for (std::size_t n = 0; n < subjects.size(); ++n) {
    const auto is_alike = [&](Colour other) { return difference(colours[n], other) < kAlike; };
    const bool is_vivid = peak(colours[n]) + peak(-colours[n]) > kLeastChroma;
    stays.push_back(merits[n] >= least ||
                    (merits[n] >= 0 && is_vivid && std::ranges::any_of(trusted, is_alike)));
    if (stays[n]) sure.push_back(&subjects[n]);
  }
  for (std::size_t n = 0; n < subjects.size(); ++n)
    stays[n] = stays[n] || lies_among(subjects[n], sure, usual);
  std::erase_if(subjects, [&](const Subject& one) { return !stays[&one - subjects.data()]; });
}

}  // namespace zstgan::subjects
