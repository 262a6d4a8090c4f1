// A scan of the whole photo gives proposals. Each gets a closer look in a square of its own, which is what
// gives the mask, the parts and the confidence, and one more if that square turns out not to fit.
#include "segment/find.h"

#include <functional>
#include <sstream>
#include <stdexcept>

#include "segment/crops.h"
#include "segment/isolate.h"
#include "segment/user_masks.h"

namespace zstgan::subjects {
namespace {

constexpr std::size_t kMostSubjects = 24;
// A speck's area, over the scan's and over the largest region's.
constexpr double kSpeck = 3e-4, kSpeckBesideLargest = 0.01;
// A square is cut again if its subject needs less of its side than this.
constexpr double kLoosestFit = 0.7;
// One that still needs less than this has faded under a closer look, and its confidence is a neighbour's.
constexpr double kLeastFit = 0.4;
// How far a subject that is cut off is taken to go on, in sides of its square.
constexpr double kUnseenLength = 0.2;
constexpr double kAlreadyCovered = 0.9;
constexpr int kBoxSlack = 3;  // pixels, for the coverage

struct Proposal {
  Outline outline;
  Square square;
  Box limit;
  int tiled = -1;  // which sprawling region it is a tile of, if any
};

template <class... Parts>
[[noreturn]] void refuse(const Parts&... cause) {
  std::ostringstream text;
  (text << ... << cause);
  throw std::invalid_argument(text.str());
}

Proposal proposal_in(Box box, Square square) { return {{Region::filling(box), {}}, square, box}; }

Square whole_frame(ImageSize photo) { return square_around(Box::of(photo), photo, 1); }

std::vector<Proposal> proposals_of_scan(cpu::Rgb photo, const Segmenter& segmenter, int threads) {
  const Plane<float> mask = scan(photo, segmenter, threads);
  const Box frame = Box::of(photo.size);
  std::vector<Region> regions = regions_above(kInside, mask.values.data(), mask.size, mask.size.width);
  std::erase_if(regions, [&](const Region& region) { return region.area < kSpeck * mask.size.area(); });
  if (regions.empty()) return {proposal_in(frame, whole_frame(photo.size))};

  regions = join_pieces(std::move(regions), kMostSubjects).regions;
  const Grid grid = Grid::over(frame, mask.size);
  std::vector<Proposal> proposals;
  for (int index = 0; index < std::ssize(regions) && proposals.size() < kMostSubjects; ++index) {
    const Region& region = regions[index];
    if (region.area < kSpeckBesideLargest * regions.front().area) break;
    const std::vector<Square> squares =
        squares_over(region, grid, photo.size, segmenter.margin, segmenter.size);
    for (const Square square : squares)
      proposals.push_back({{region, grid}, square, frame, squares.size() > 1 ? index : -1});
  }
  return proposals;
}

std::vector<Proposal> proposals_of_boxes(const Where& where, ImageSize photo, double margin) {
  std::vector<Proposal> proposals;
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
    proposals.push_back(proposal_in(box, square_around(box, photo, margin)));
  }
  return proposals;
}

// The square that a subject should have had, if its own cuts it off or is far too large.
std::optional<Square> better_square(const Subject& subject, const Isolated& seen, double margin) {
  if (subject.box.empty()) return {};
  const int more = static_cast<int>(kUnseenLength * subject.square.side);
  const auto [left, top, right, bottom] = subject.box;
  const Box likely{left - more * seen.cut_off[0], top - more * seen.cut_off[1],
                   right + more * seen.cut_off[2], bottom + more * seen.cut_off[3]};
  const Square square = square_around(likely & subject.limit, subject.photo, margin);
  const bool fits = likely == subject.box && square.side >= kLoosestFit * subject.square.side;
  return fits || square == subject.square ? std::nullopt : std::optional(square);
}

// A subject for each proposal. Its box is empty if nothing is there.
std::vector<Subject> follow(const std::vector<Proposal>& proposals, cpu::Rgb photo,
                            const Segmenter& segmenter, int threads, bool may_cut_again = true) {
  std::vector<Square> squares;
  for (const Proposal& proposal : proposals) squares.push_back(proposal.square);
  std::vector<Subject> subjects = look_at(photo, squares, segmenter, threads);

  std::vector<Proposal> again;
  std::vector<Subject*> replaced;
  for (std::size_t n = 0; n < proposals.size(); ++n) {
    subjects[n].limit = proposals[n].limit;
    Isolated seen = isolate(subjects[n], proposals[n].outline);
    const std::optional<Square> square = better_square(subjects[n], seen, segmenter.margin);
    if (!square || !may_cut_again || proposals[n].tiled >= 0) continue;
    again.push_back({std::move(seen.outline), *square, proposals[n].limit});
    replaced.push_back(&subjects[n]);
  }
  if (again.empty()) return subjects;
  std::vector<Subject> better = follow(again, photo, segmenter, threads, false);
  for (std::size_t n = 0; n < better.size(); ++n) *replaced[n] = std::move(better[n]);
  return subjects;
}

// In the photo's pixels.
double area_of(const Subject& subject) {
  const auto inside = std::ranges::count_if(subject.mask.values, [](float value) { return value > kInside; });
  return inside * std::pow(subject.grid().step_x, 2);
}

// The indices of those that are not empty.
std::vector<std::size_t> by_falling_area(const std::vector<Subject>& subjects) {
  std::vector<double> areas;
  std::vector<std::size_t> order;
  for (const Subject& subject : subjects) {
    if (!subject.box.empty()) order.push_back(areas.size());
    areas.push_back(area_of(subject));
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t n) { return areas[n]; });
  return order;
}

std::vector<Subject> largest_first(std::vector<Subject> subjects) {
  std::vector<Subject> sorted;
  for (const std::size_t n : by_falling_area(subjects)) sorted.push_back(std::move(subjects[n]));
  return sorted;
}

// The tiles of a region stand or fall together, or a bed would be redrawn in patches.
float shared_confidence(int tiled, const std::vector<Proposal>& proposals,
                        const std::vector<Subject>& subjects) {
  double sum = 0, area = 1e-9;
  for (std::size_t n = 0; n < proposals.size(); ++n) {
    if (proposals[n].tiled != tiled) continue;
    const double own = area_of(subjects[n]);
    sum += own * subjects[n].confidence;
    area += own;
  }
  return static_cast<float>(sum / area);
}

std::vector<Subject> subjects_of_the_kind(cpu::Rgb photo, const Segmenter& segmenter, float least_confidence,
                                          int threads) {
  const std::vector<Proposal> proposals = proposals_of_scan(photo, segmenter, threads);
  const std::vector<Subject> seen = follow(proposals, photo, segmenter, threads);
  std::vector<Subject> kept;
  for (const std::size_t n : by_falling_area(seen)) {
    const bool is_tile = proposals[n].tiled >= 0;
    const float confidence =
        is_tile ? shared_confidence(proposals[n].tiled, proposals, seen) : seen[n].confidence;
    if (!(confidence >= least_confidence)) continue;
    const bool has_faded = seen[n].box.length() * segmenter.margin < kLeastFit * seen[n].square.side;
    if (!is_tile && (has_faded || covered_share(seen[n], kept) >= kAlreadyCovered)) continue;
    kept.emplace_back(seen[n]).confidence = confidence;
  }
  return kept;
}

std::vector<Subject> subjects_in_boxes(cpu::Rgb photo, const Segmenter& segmenter, const Where& where,
                                       int threads) {
  std::vector<Subject> subjects =
      follow(proposals_of_boxes(where, photo.size, segmenter.margin), photo, segmenter, threads);
  for (Subject& subject : subjects) subject.limit = subject.limit.grown(kBoxSlack) & Box::of(photo.size);
  return subjects;
}

std::vector<Subject> whole_subject(cpu::Rgb photo, const Segmenter& segmenter, int threads) {
  const Box frame = Box::of(photo.size);
  std::vector<Subject> subjects =
      follow({proposal_in(frame, whole_frame(photo.size))}, photo, segmenter, threads, false);
  if (Subject& subject = subjects.front(); subject.box.empty()) {
    subject.box = frame;
    subject.mask.fill(subject.grid().from_photo(frame), 1);
  }
  return subjects;
}

}  // namespace

double covered_share(const Subject& subject, std::span<const Subject> others) {
  constexpr int kStep = 2;
  const Grid grid = subject.grid();
  int inside = 0, covered = 0;
  for (int y = 0; y < subject.size() && !others.empty(); y += kStep) {
    for (int x = 0; x < subject.size(); x += kStep) {
      if (subject.mask.at(x, y) <= kInside) continue;
      const double photo_x = grid.left + (x + 0.5) * grid.step_x,
                   photo_y = grid.top + (y + 0.5) * grid.step_y;
      ++inside;
      covered += std::ranges::any_of(others, [&](const Subject& other) {
        const double u = (photo_x - other.square.x) / other.square.side,
                     v = (photo_y - other.square.y) / other.square.side;
        return std::min(u, v) >= 0 && std::max(u, v) < 1 &&
               other.mask.at(static_cast<int>(u * other.size()), static_cast<int>(v * other.size())) >
                   kInside;
      });
    }
  }
  return inside == 0 ? 0 : 1.0 * covered / inside;
}

std::vector<Subject> find_subjects(cpu::Rgb photo, const Segmenter& segmenter, const Where& where,
                                   int threads) {
  cpu::check_image_size(photo.size);
  const std::int64_t size = segmenter.size;
  if (size < 1 || size % kSegmenterStride != 0 || size * size > cpu::kMostNetworkPixels ||
      segmenter.parts < 1 || !(1 <= segmenter.margin && segmenter.margin <= 2)) {
    refuse("A segmenter needs a size that is a multiple of ", kSegmenterStride,
           ", parts, and a margin from 1 to 2.");
  }
  if (!where.boxes.empty() + where.mask.has_value() + where.whole > 1) {
    refuse("Say where to redraw in one way: with boxes, with a mask, or the whole frame.");
  }
  if (where.mask && where.mask->size != photo.size) {
    refuse("The mask has ", where.mask->size.width, " x ", where.mask->size.height,
           " pixels. It must have the image's size, ", photo.size.width, " x ", photo.size.height, ".");
  }
  if (where.whole) return whole_subject(photo, segmenter, threads);
  if (where.mask) return largest_first(subjects_under(*where.mask, photo, segmenter, kMostSubjects, threads));
  if (!where.boxes.empty()) return largest_first(subjects_in_boxes(photo, segmenter, where, threads));
  return subjects_of_the_kind(photo, segmenter, where.least_confidence, threads);
}

}  // namespace zstgan::subjects
