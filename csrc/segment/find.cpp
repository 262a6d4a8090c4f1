// A scan of the whole photo gives instances. Each is segmented again in a crop of its own, which is what
// gives the mask, the parts and the confidence, and once more if that crop turns out not to fit.
#include "segment/find.h"

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "ops/cpu/parallel.h"
#include "segment/crops.h"
#include "segment/isolate.h"
#include "segment/strays.h"
#include "segment/user_masks.h"

namespace zstgan::subjects {
namespace {

// In sides of a crop: the coarse scan will do if all that it shows is one instance of this length.
constexpr double kLoneInstance = 0.5;
// In sides of a crop: if most of the foreground is in instances shorter than this, the scan zooms in. If in
// longer ones than that, and the second has this share of it, the scan zooms out.
constexpr double kShortInstance = 0.2, kLongInstance = 0.7, kLeastSplitShare = 0.08;
// Beside a subject that is surely of the model's kind, the others need only this share of the confidence, or
// a bouquet would be redrawn in patches.
constexpr float kConfidenceInCompany = 0.4f;
// Among the many small things in any photo, one often looks a little like the model's kind. So a small
// subject needs this multiple of the confidence to count as sure.
constexpr float kConfidenceIfSmall = 1.4f;
constexpr std::size_t kDecidingProposals = 8;
constexpr double kLeastLikeness = 0.6;  // of two boxes of one subject: what both hold, over what holds both
// In sides of a crop: how far a point may miss its subject.
constexpr double kPointSlack = 0.03;
// With `whole`, marks below this confidence that cover less than this share of the frame are no subject.
constexpr double kSmudgeConfidence = 0.1, kSmudgeShare = 0.2;
// A crop is taken again if its subject needs less of its side than this.
constexpr double kLoosestFit = 0.7;
// One that still needs less than this has faded under a closer look, and its confidence is a neighbour's.
constexpr double kLeastFit = 0.4;
// How far a subject that is cut off is taken to go on, in sides of its crop.
constexpr double kUnseenLength = 0.2;
// The share of an instance that its second piece has at least, if it is several.
constexpr double kLeastPiece = 0.12;
constexpr int kBoxSlack = 3;  // pixels, for the coverage

struct Proposal {
  Outline outline;
  Square crop;
  Box limit;
  int instance = 1;
  bool is_tile = false;  // of a region that sprawls
  // For a piece of an instance: how that is divided, and the piece's number there.
  std::shared_ptr<const Territories> pieces{};
  int piece = 1;
};

template <class... Parts>
[[noreturn]] void refuse(const Parts&... cause) {
  std::ostringstream text;
  (text << ... << cause);
  throw std::invalid_argument(text.str());
}

Proposal proposal_in(Box box, Square crop) { return {{Region::filling(box), {}}, crop, box}; }

Square whole_frame(ImageSize photo) { return crop_around(Box::of(photo), photo, 1); }

// The segmenter tells instances apart best at a middling size, so one scan may call for another.
Instances instances_in(cpu::Rgb photo, const Segmenter& segmenter, int threads) {
  const Box frame = Box::of(photo.size);
  const auto at_zoom = [&](double zoom) {
    return find_instances(scan(photo, frame, scan_size(frame, segmenter, zoom), segmenter, threads));
  };
  Instances coarse = at_zoom(2. / 3);
  if (coarse.all.size() == 1 && coarse.all[0].has_box &&
      coarse.all[0].region.box.length() > kLoneInstance * segmenter.size)
    return coarse;
  Instances found = at_zoom(1);
  std::int64_t short_ones = 0, long_ones = 0, all = 0;
  for (const auto& [number, region, has_box] : found.all) {
    short_ones += region.box.length() < kShortInstance * segmenter.size ? region.area : 0;
    long_ones += region.box.length() > kLongInstance * segmenter.size ? region.area : 0;
    all += region.area;
  }
  if (2 * short_ones > all && found.grid.step_x > 1) return at_zoom(2);
  const bool may_be_split = found.all.size() > 1 && found.all[1].region.area > kLeastSplitShare * all;
  return 2 * long_ones > all && may_be_split ? coarse : found;
}

std::vector<Proposal> proposals_of(const Instances& instances, Box limit, ImageSize photo,
                                   const Segmenter& segmenter) {
  const Grid& grid = instances.grid;
  std::vector<Proposal> proposals;
  for (const auto& [number, region, has_box] : instances.all) {
    const Box box = grid.to_photo(region.box) & limit;
    if (box.empty()) continue;
    const std::vector<Square> crops = has_box
                                          ? std::vector{crop_around(box, photo, segmenter.margin)}
                                          : crops_over(region, grid, photo, segmenter.margin, segmenter.size);
    for (const Square crop : crops)
      proposals.push_back({{region, grid, true}, crop, limit, number, crops.size() > 1});
  }
  check_count(proposals.size());
  return proposals;
}

std::vector<Box> checked_boxes(const Where& where, ImageSize photo) {
  std::vector<Box> boxes;
  for (const auto& [x, y, width, height] : where.boxes) {
    if (!std::isfinite(x + y + width + height) || width < 1 || height < 1) {
      refuse("The box ", x, ",", y, ",", width, ",", height,
             " needs a width and a height of a pixel or more.");
    }
    const auto pixel = [](double at, int extent) {
      return static_cast<int>(std::clamp<double>(at, 0, extent) + 0.5);
    };
    const Box box{pixel(x, photo.width), pixel(y, photo.height), pixel(x + width, photo.width),
                  pixel(y + height, photo.height)};
    if (box.empty()) {
      refuse("The box ", x, ",", y, ",", width, ",", height, " lies outside the image, which has ",
             photo.width, " x ", photo.height, " pixels. A box is X,Y,W,H from the top left corner.");
    }
    boxes.push_back(box);
  }
  return boxes;
}

// The crop that a subject should have had, if its own cuts it off or is far too large.
std::optional<Square> better_crop(const Subject& subject, const Isolated& seen, double margin) {
  if (subject.box.empty()) return {};
  const int more = static_cast<int>(kUnseenLength * subject.crop.side);
  const auto [left, top, right, bottom] = subject.box;
  const Box likely{left - more * seen.cut_off[0], top - more * seen.cut_off[1],
                   right + more * seen.cut_off[2], bottom + more * seen.cut_off[3]};
  const Square crop = crop_around(likely & subject.limit, subject.photo, margin);
  const bool fits = likely == subject.box && crop.side >= kLoosestFit * subject.crop.side;
  return fits || crop == subject.crop ? std::nullopt : std::optional(crop);
}

// What the scan took for one instance may show as several in its crop.
std::vector<Proposal> pieces_of(const Subject& subject, const Proposal& whole, const Segmenter& segmenter) {
  if (subject.boxes.empty() || subject.box.empty()) return {};
  Instances found = find_instances({subject.grid(), subject.image, subject.mask, subject.boxes}, kLeastPiece);
  if (found.all.size() < 2 || !found.all[1].has_box ||
      found.all[1].region.area < kLeastPiece * found.all[0].region.area)
    return {};
  std::vector<Proposal> pieces = proposals_of(found, whole.limit, subject.photo, segmenter);
  const auto territories = std::make_shared<Territories>(std::move(found.territories));
  for (Proposal& piece : pieces) {
    piece.pieces = territories;
    piece.piece = std::exchange(piece.instance, whole.instance);
  }
  return pieces;
}

// The proposals' subjects. One's box is empty if nothing is there.
std::vector<Subject> refine(std::span<const Proposal> proposals, const Territories& territories,
                            cpu::Rgb photo, const Segmenter& segmenter, int threads,
                            bool may_crop_again = true) {
  std::vector<Square> crops;
  for (const Proposal& proposal : proposals) crops.push_back(proposal.crop);
  std::vector<Subject> segmented = segment_crops(photo, crops, segmenter, threads), subjects;

  // What is to be cropped in place of each.
  std::vector<std::vector<Proposal>> instead(proposals.size());
  cpu::for_each_image(std::ssize(proposals), threads, [&](std::int64_t n, std::int64_t, int) {
    const Proposal& proposal = proposals[n];
    Subject& subject = segmented[n];
    subject.limit = proposal.limit;
    if (proposal.pieces) keep_to(subject, *proposal.pieces, proposal.piece);
    Isolated seen = isolate(subject, proposal.outline, territories, proposal.instance);
    if (!may_crop_again || proposal.is_tile) return;
    instead[n] = pieces_of(subject, proposal, segmenter);
    if (const auto crop = better_crop(subject, seen, segmenter.margin); crop && instead[n].empty()) {
      seen.outline.is_sure = proposal.outline.is_sure;
      instead[n].push_back({std::move(seen.outline), *crop, proposal.limit, proposal.instance});
    }
  });
  std::vector<Proposal> again;
  for (std::size_t n = 0; n < proposals.size(); ++n) {
    if (instead[n].empty()) subjects.push_back(std::move(segmented[n]));
    std::ranges::move(instead[n], std::back_inserter(again));
  }
  if (!again.empty())
    std::ranges::move(refine(again, territories, photo, segmenter, threads, false),
                      std::back_inserter(subjects));
  return subjects;
}

// In the photo's pixels.
double area_of(const Subject& subject) {
  const auto inside = std::ranges::count_if(subject.mask.values, [](float value) { return value > kInside; });
  return inside * std::pow(subject.grid().step_x, 2);
}

// Without those that are empty.
std::vector<Subject> largest_first(std::vector<Subject> subjects) {
  std::multimap<double, Subject*, std::greater<>> by_area;
  for (Subject& subject : subjects) {
    if (!subject.box.empty()) by_area.emplace(area_of(subject), &subject);
  }
  std::vector<Subject> sorted;
  for (const auto& [area, subject] : by_area) sorted.push_back(std::move(*subject));
  return sorted;
}

// Takes out the proposals that show known subjects, and returns those subjects.
std::vector<Subject> recognised(std::vector<Proposal>& proposals, std::span<const Subject* const> known) {
  std::vector<Subject> subjects;
  for (const Subject* subject : known) {
    const auto shows_it = [&](const Proposal& proposal) {
      const Box box = proposal.outline.grid.to_photo(proposal.outline.region.box);
      return (box & subject->box).area() > kLeastLikeness * (box | subject->box).area();
    };
    if (std::erase_if(proposals, shows_it)) subjects.push_back(*subject);
  }
  return subjects;
}

std::vector<Subject> subjects_of_the_kind(cpu::Rgb photo, const Segmenter& segmenter, float least_confidence,
                                          std::span<const Subject* const> known, int threads) {
  const Box frame = Box::of(photo.size);
  const Instances instances = instances_in(photo, segmenter, threads);
  std::vector<Proposal> proposals = proposals_of(instances, frame, photo.size, segmenter);
  if (proposals.empty()) proposals = {proposal_in(frame, whole_frame(photo.size))};
  const auto refined = [&](std::span<const Proposal> some) {
    std::vector<Subject> subjects = refine(some, instances.territories, photo, segmenter, threads);
    std::erase_if(subjects, [&](const Subject& subject) {
      return subject.box.length() * segmenter.margin < kLeastFit * subject.crop.side;
    });
    return subjects;
  };
  // The largest few decide whether the photo shows the model's kind, so a photo of other things costs little.
  std::vector<Subject> subjects = recognised(proposals, known);
  const std::size_t deciding = std::min(proposals.size(), kDecidingProposals);
  std::ranges::move(refined(std::span(proposals).first(deciding)), std::back_inserter(subjects));
  if (!has_sure_subject(subjects, least_confidence)) return {};
  std::ranges::move(refined(std::span(proposals).subspan(deciding)), std::back_inserter(subjects));
  drop_strays(subjects, kConfidenceInCompany * least_confidence);
  return largest_first(std::move(subjects));
}

std::vector<Subject> subjects_in_boxes(cpu::Rgb photo, const Segmenter& segmenter, const Where& where,
                                       int threads) {
  const Box frame = Box::of(photo.size);
  std::vector<Subject> subjects;
  for (const Box box : checked_boxes(where, photo.size)) {
    const Square crop = crop_around(box, photo.size, segmenter.margin);
    const ImageSize size{segmenter.size, segmenter.size};
    Scan within = scan(photo, Box::of(crop) & frame, size, segmenter, threads);
    within.mask.clear_outside(within.grid.from_photo(box));
    const Instances instances = find_instances(within);
    for (Subject& subject : refine(proposals_of(instances, box, photo.size, segmenter), instances.territories,
                                   photo, segmenter, threads)) {
      subject.limit = box.grown(kBoxSlack) & frame;
      subjects.push_back(std::move(subject));
    }
  }
  return largest_first(std::move(subjects));
}

std::vector<Subject> whole_subject(cpu::Rgb photo, const Segmenter& segmenter, int threads) {
  const Box frame = Box::of(photo.size);
  std::vector<Subject> subjects =
      refine(std::vector{proposal_in(frame, whole_frame(photo.size))}, {}, photo, segmenter, threads, false);
  Subject& subject = subjects.front();
  const bool is_smudge =
      subject.confidence < kSmudgeConfidence && area_of(subject) < kSmudgeShare * photo.size.area();
  if (subject.box.empty() || is_smudge) {
    subject.box = frame;
    subject.mask.fill(subject.grid().from_photo(frame), 1);
    subject.foreground = subject.mask;
  }
  return subjects;
}

// How much of the neighbourhood of a point in the photo is the subject's. The point itself counts most.
float mask_near(const Subject& subject, std::array<double, 2> point) {
  const Grid grid = subject.grid();
  const double u = (point[0] + 0.5 - grid.left) / grid.step_x, v = (point[1] + 0.5 - grid.top) / grid.step_y;
  if (!(std::min(u, v) >= 0 && std::max(u, v) < subject.size())) return 0;
  const int x = static_cast<int>(u), y = static_cast<int>(v);
  const Box near = Box{x, y, x + 1, y + 1}.grown(static_cast<int>(kPointSlack * subject.size())) &
                   Box::of(subject.mask.size);
  float inside = 0;
  for (int j = near.top; j < near.bottom; ++j) {
    for (int i = near.left; i < near.right; ++i) inside += subject.mask.at(i, j) > kInside;
  }
  return (subject.mask.at(x, y) > kInside) + inside / near.size().area();
}

}  // namespace

std::vector<bool> lie_under(std::span<const Subject> subjects,
                            std::span<const std::array<double, 2>> points) {
  std::vector<bool> is_chosen(subjects.size(), points.empty());
  for (const auto& point : points) {
    const auto nearness = [&](const Subject& subject) { return mask_near(subject, point); };
    const auto nearest = std::ranges::max_element(subjects, {}, nearness);
    if (nearest == subjects.end() || nearness(*nearest) == 0)
      refuse("There is no subject at ", point[0], ",", point[1],
             ". A point is X,Y in pixels from the top left corner.");
    is_chosen[nearest - subjects.begin()] = true;
  }
  return is_chosen;
}

double covered_share(const Subject& subject, std::span<const Subject> others) {
  constexpr int kStep = 2;
  const Grid grid = subject.grid();
  int inside = 0, covered = 0;
  for (int y = 0; y < subject.size() && !others.empty(); y += kStep) {
    for (int x = 0; x < subject.size(); x += kStep) {
      if (subject.mask.at(x, y) <= kInside) continue;
      ++inside;
      covered += std::ranges::any_of(others, [&](const Subject& other) {
        return other.covers(grid.left + (x + 0.5) * grid.step_x, grid.top + (y + 0.5) * grid.step_y);
      });
    }
  }
  return inside == 0 ? 0 : 1.0 * covered / inside;
}

bool has_sure_subject(std::span<const Subject> subjects, float least_confidence) {
  return std::ranges::any_of(subjects, [&](const Subject& one) {
    const bool is_small = 2 * one.box.length() < std::min(one.photo.width, one.photo.height);
    return one.confidence >= least_confidence * (is_small ? kConfidenceIfSmall : 1);
  });
}

std::vector<Subject> find_subjects(cpu::Rgb photo, const Segmenter& segmenter, const Where& where,
                                   int threads, std::span<const Subject* const> known) {
  cpu::check_image_size(photo.size);
  const std::int64_t size = segmenter.size;
  if (size < 1 || size % kSegmenterStride != 0 || size * size > cpu::kMostNetworkPixels ||
      segmenter.parts < 1 || !(1 <= segmenter.margin && segmenter.margin <= 2)) {
    refuse("A segmenter needs a size that is a multiple of ", kSegmenterStride,
           ", parts, and a margin from 1 to 2.");
  }
  if (!where.boxes.empty() + !where.masks.empty() + where.whole > 1) {
    refuse("Say where to redraw in one way: with boxes, with a mask, or the whole frame.");
  }
  for (const cpu::Grey& mask : where.masks) {
    if (mask.size == photo.size) continue;
    refuse("The mask has ", mask.size.width, " x ", mask.size.height,
           " pixels. It must have the image's size, ", photo.size.width, " x ", photo.size.height, ".");
  }
  std::vector<Subject> subjects =
      where.whole            ? whole_subject(photo, segmenter, threads)
      : !where.masks.empty() ? largest_first(subjects_under(where.masks, photo, segmenter, threads))
      : where.boxes.empty()  ? subjects_of_the_kind(photo, segmenter, where.least_confidence, known, threads)
                             : subjects_in_boxes(photo, segmenter, where, threads);
  const std::vector<bool> is_chosen = lie_under(subjects, where.points);
  std::erase_if(subjects, [&](const Subject& one) { return !is_chosen[&one - subjects.data()]; });
  return subjects;
}

}  // namespace zstgan::subjects
