#include "segment/user_masks.h"

#include <map>

#include "segment/crops.h"
#include "segment/instances.h"

namespace zstgan::subjects {
namespace {

// A region reaches out to the faint end of a soft edge, but one with no white is only a JPEG's noise.
constexpr std::uint8_t kFaint = 7, kWhite = 128;
// An instance that has less of itself than this in a region is only brushed by it.
constexpr double kLeastMarked = 0.3;

std::vector<Region> marked_regions(cpu::Grey mask) {
  std::vector<Region> regions = regions_above(kFaint, mask.pixels, mask.size, mask.row_bytes);
  std::erase_if(regions, [&](const Region& region) {
    return std::ranges::none_of(region.runs, [&](Run run) {
      return *std::max_element(mask.row(run.y) + run.left, mask.row(run.y) + run.right) >= kWhite;
    });
  });
  return regions;
}

// One piece for each instance that the region holds. What none of them has goes to the largest.
std::vector<Region> divided(const Region& region, const Instances& instances) {
  std::map<int, Region> by_owner;
  for (const auto& [y, start, end] : region.runs) {
    const auto owner = [&](int x) { return instances.territories.owner(x + 0.5, y + 0.5); };
    for (int left = start, right = start; left < end; left = right) {
      const int number = owner(left);
      while (right < end && owner(right) == number) ++right;
      by_owner[number].add(Run{y, left, right});
    }
  }
  std::vector<Region> pieces;
  for (const Instance& instance : instances.all) {
    const auto piece = by_owner.find(instance.number);
    const double area = instance.region.area * instances.grid.step_x * instances.grid.step_y;
    if (piece == by_owner.end() || piece->second.area < kLeastMarked * area) continue;
    pieces.push_back(std::move(by_owner.extract(piece).mapped()));
  }
  if (pieces.empty()) return {region};
  for (const auto& [number, rest] : by_owner) pieces.front().add(rest);
  return pieces;
}

Plane<float> cropped(cpu::Grey mask, Square crop, ImageSize size, int threads) {
  Plane<std::uint8_t> levels(size);
  cpu::crop(mask, crop, {levels.values.data(), size, size.width}, threads);
  Plane<float> shares(size);
  std::ranges::transform(levels.values, shares.values.begin(), [](int level) { return level / 255.f; });
  return shares;
}

// Gives the subject the region's part of the mask, in place of the segmenter's.
void apply_user_mask(Subject& subject, const Region& region, cpu::Grey mask, int threads) {
  auto& [box, levels] = subject.user_mask;
  box = Box::of(subject.crop) & subject.limit;
  levels = Plane<std::uint8_t>(box.size());
  for (const Run& run : region.runs) {
    const Box inside = run.box() & box;
    if (inside.empty()) continue;
    std::copy_n(mask.row(run.y) + inside.left, inside.width(),
                &levels.at(inside.left - box.left, run.y - box.top));
    subject.box = subject.box | inside;
  }
  subject.limit = subject.box;
  const Square within{subject.crop.x - box.left, subject.crop.y - box.top, subject.crop.side};
  subject.mask =
      cropped({levels.values.data(), levels.size, box.width()}, within, subject.mask.size, threads);
  subject.mask.clear_outside(subject.grid().from_photo(box));
  subject.foreground = subject.mask;
}

}  // namespace

std::vector<Subject> subjects_under(std::span<const cpu::Grey> masks, cpu::Rgb photo,
                                    const Segmenter& segmenter, int threads) {
  const Box frame = Box::of(photo.size);
  const Instances instances =
      find_instances(scan(photo, frame, scan_size(frame, segmenter), segmenter, threads));
  std::vector<std::pair<Region, cpu::Grey>> pieces;
  std::vector<Square> crops;
  for (const cpu::Grey& mask : masks) {
    for (const Region& region : join_pieces(marked_regions(mask))) {
      for (const Region& piece : divided(region, instances)) {
        for (const Square crop : crops_over(piece, {}, photo.size, segmenter.margin, segmenter.size)) {
          crops.push_back(crop);
          pieces.emplace_back(piece, mask);
        }
      }
    }
  }
  check_count(crops.size());
  std::vector<Subject> subjects = segment_crops(photo, crops, segmenter, threads);
  for (std::size_t n = 0; n < subjects.size(); ++n)
    apply_user_mask(subjects[n], pieces[n].first, pieces[n].second, threads);
  return subjects;
}

}  // namespace zstgan::subjects
