// A crop's confidence is shared with the neighbours in it, but the scores of its boxes are a subject's own.
#include "segment/strays.h"

#include "ops/cpu/inference/sketch.h"
#include "segment/colours.h"

namespace zstgan::subjects {
namespace {

using cpu::Colour;

// A subject is in doubt if its merit is below this, and below this share of the best one's.
constexpr float kLeastMerit = 0.21f, kLeastShare = 0.45f;
// In levels. Cloth and paper are often as white as a subject, so only a vivid colour counts as alike.
constexpr float kLeastChroma = 40, kAlike = 30;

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

}  // namespace

void drop_strays(std::vector<Subject>& subjects) {
  std::vector<float> merits;
  for (const Subject& subject : subjects) merits.push_back(merit_of(subject));
  if (merits.empty()) return;
  const float least = std::min(kLeastMerit, kLeastShare * std::ranges::max(merits));
  if (std::ranges::min(merits) >= least) return;

  std::vector<Colour> colours, trusted;
  for (std::size_t n = 0; n < subjects.size(); ++n) {
    colours.push_back(mean_of(colours_of(subjects[n])));
    if (merits[n] >= least) trusted.push_back(colours[n]);
  }
  // One that is blurred or half hidden scores badly too, but has the colour of its like.
  std::erase_if(subjects, [&](const Subject& subject) {
    const std::size_t n = &subject - subjects.data();
    const auto is_alike = [&](Colour other) { return difference(colours[n], other) < kAlike; };
    const bool is_vivid = peak(colours[n]) + peak(-colours[n]) > kLeastChroma;
    return merits[n] < least && !(is_vivid && std::ranges::any_of(trusted, is_alike));
  });
}

}  // namespace zstgan::subjects
