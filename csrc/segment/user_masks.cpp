#include "segment/user_masks.h"

#include "segment/crops.h"

namespace zstgan::subjects {
namespace {

// A region reaches out to the faint end of a soft edge, but one with no white is only a JPEG's noise.
constexpr std::uint8_t kFaint = 7, kWhite = 128;

std::vector<Region> marked_regions(cpu::Grey mask) {
  std::vector<Region> regions = regions_above(kFaint, mask.pixels, mask.size, mask.row_bytes);
  std::erase_if(regions, [&](const Region& region) {
    return std::ranges::none_of(region.runs, [&](Run run) {
      return *std::max_element(mask.row(run.y) + run.left, mask.row(run.y) + run.right) >= kWhite;
    });
  });
  return regions;
}

// Gives the subject the region's part of the mask, in place of the segmenter's.
void apply_user_mask(Subject& subject, const Region& region, cpu::Grey mask, int threads) {
  auto& [box, levels] = subject.user_mask;
  box = Box::of(subject.square) & subject.limit;
  levels = Plane<std::uint8_t>(box.size());
  for (const Run& run : region.runs) {
    const Box inside = run.box() & box;
    if (inside.empty()) continue;
    std::copy_n(mask.row(run.y) + inside.left, inside.width(),
                &levels.at(inside.left - box.left, run.y - box.top));
    subject.box = subject.box | inside;
  }
  subject.limit = subject.box;

  Plane<std::uint8_t> small(subject.mask.size);
  cpu::cut(cpu::Grey{levels.values.data(), levels.size, box.width()},
           {subject.square.x - box.left, subject.square.y - box.top, subject.square.side},
           {small.values.data(), small.size, small.size.width}, threads);
  std::ranges::transform(small.values, subject.mask.values.begin(),
                         [](std::uint8_t level) { return level / 255.f; });
  subject.mask.clear_outside(subject.grid().from_photo(box));
}

}  // namespace

std::vector<Subject> subjects_under(cpu::Grey mask, cpu::Rgb photo, const Segmenter& segmenter,
                                    std::size_t most, int threads) {
  auto [regions, rest] = join_pieces(marked_regions(mask), most - 1);
  if (rest.area > 0) regions.push_back(std::move(rest));
  std::vector<Square> squares;
  std::vector<const Region*> owners;
  for (const Region& region : regions) {
    for (const Square square : squares_over(region, {}, photo.size, segmenter.margin, segmenter.size)) {
      squares.push_back(square);
      owners.push_back(&region);
    }
  }
  std::vector<Subject> subjects = look_at(photo, squares, segmenter, threads);
  for (std::size_t n = 0; n < subjects.size(); ++n) apply_user_mask(subjects[n], *owners[n], mask, threads);
  return subjects;
}

}  // namespace zstgan::subjects
