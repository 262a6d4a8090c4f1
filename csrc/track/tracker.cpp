// The networks draw a subject differently if its crop shifts against it by a pixel. So a crop moves
// rigidly with its subject. A scan of the whole frame, now and then, brings new subjects and confirms the
// others, and changes a crop only if it has stopped fitting. A subject that has only moved, turned or leant
// since it was drawn keeps its masks and its overlay, and costs no network.
#include "track/tracker.h"

#include <stdexcept>
#include <utility>

#include "ops/cpu/parallel.h"
#include "segment/crops.h"
#include "segment/isolate.h"
#include "track/appearance.h"
#include "track/motion.h"

namespace zstgan::subjects {
namespace {

constexpr int kFramesBetweenScans = 10;
constexpr double kRestlessShare = 0.25;
// A subject that has been found stays down to this confidence.
constexpr float kStayingConfidence = 0.25f, kConfidenceHeld = 0.75f;
constexpr float kFadeStep = 0.34f;
constexpr float kResultHeld = 0.8f;
// A style that has moved by this share of its length owes nothing to the last.
constexpr double kOtherStyle = 0.1;

// A cut leaves a difference between thumbnails of this share of their contrast, and of these levels.
constexpr float kCutShare = 0.6f, kCutLevels = 6;
constexpr int kThumbnailSide = 32;
// In levels: a subject is something else if it differs this much from the last frame's, both pixel by pixel,
// as a wingbeat does too, and in its mean colour.
constexpr float kChangeOfColour = 20;

// In sides of the crop: how far a box's edge wavers for nothing, how far it moves before a scan is called,
// and how far a crop may be from the best one.
constexpr double kJitter = 0.015, kReshaped = 0.08, kCropSlack = 0.15;
// A subject that comes this near to its crop's edge is about to be cut off.
constexpr double kClearance = 0.03;
constexpr double kLeastOverlap = 0.5, kTakenOver = 0.7;

// A subject in the new frame, with the track that it continues.
struct Sighting {
  Subject subject;
  const Track* earlier = nullptr;
  int dx = 0, dy = 0;
  bool is_unlike = false;
  bool leaving = false;
  int instance = 1;
  Colours appearance{};  // under the earlier crop, moved along, if it is known
};

Square moved(Square crop, int dx, int dy) { return {crop.x + dx, crop.y + dy, crop.side}; }

int furthest_edge(Box a, Box b) {
  return std::max({std::abs(a.left - b.left), std::abs(a.top - b.top), std::abs(a.right - b.right),
                   std::abs(a.bottom - b.bottom)});
}

float contrast_of(const Colours& image) {
  const float share = 1.f / image.values.size();
  const cpu::Colour mean = mean_of(image);
  float contrast = 0;
  for (const cpu::Colour colour : image.values) contrast += share * difference(colour, mean);
  return contrast;
}

Region region_of(const Subject& subject) {
  const Plane<float>& mask = subject.mask;
  Region all;
  for (const Region& region : regions_above(kInside, mask.values.data(), mask.size, mask.size.width))
    all.add(region);
  return all;
}

// How the track's subject has moved. The search starts from where its last move would take it.
Sighting locate(const Track& track, cpu::Rgb frame, int threads) {
  const Subject& last = track.subject;
  const int side = track.appearance->size.width;
  const bool stays_in_view = !(last.box.moved(track.dx, track.dy) & last.limit).empty();
  const int dx = stays_in_view ? track.dx : 0, dy = stays_in_view ? track.dy : 0;
  Colours seen = colours_of(frame, moved(last.crop, dx, dy), side, threads);
  const Shift shift = find_shift(*track.appearance, seen);
  const auto in_frame = [&](float cells) {
    return static_cast<int>(std::lround(cells * last.crop.side / side));
  };
  Sighting found{
      {}, &track, dx + in_frame(shift.x), dy + in_frame(shift.y), shift.difference > kChangeOfColour};
  if (found.dx == dx && found.dy == dy) found.appearance = std::move(seen);
  return found;
}

bool has_room(Box box, Square crop, Box limit) {
  const Box needed = box.grown(static_cast<int>(kClearance * crop.side)) & limit;
  return (needed & Box::of(crop)) == needed;
}

bool is_newly_cramped(const Subject& subject, const Subject& last) {
  return has_room(last.box, last.crop, last.limit) && !has_room(subject.box, subject.crop, subject.limit);
}

// Gives the sighting its earlier subject, overlay and all, unless that must be drawn again.
void keep_drawing(Sighting& sighting, cpu::Rgb frame, int threads) {
  const Track& track = *sighting.earlier;
  const Subject& last = track.subject;
  const Box box = last.box.moved(sighting.dx, sighting.dy), reach = (last.box | box).grown(1);
  const bool may_be_cut = (sighting.dx || sighting.dy) && (reach & last.limit) != reach;
  if (!last.overlay || track.presence < 1 || may_be_cut) return;
  Subject subject = last;
  subject.crop = moved(last.crop, sighting.dx, sighting.dy);
  subject.box = box;
  Colours now = std::move(sighting.appearance);
  if (now.values.empty()) now = colours_of(frame, subject.crop, track.appearance->size.width, threads);
  if (!follow(subject, *track.appearance, now) || is_newly_cramped(subject, last)) return;
  sighting.subject = std::move(subject);
  sighting.is_unlike = false;
}

// The crop moves with its subject, but stays at an edge of the frame over which more of that may come in.
Square carried(const Subject& last, int dx, int dy) {
  const Box frame = Box::of(last.photo), crop = Box::of(last.crop);
  const Box near = last.box.grown(static_cast<int>(kClearance * last.crop.side)) & crop;
  if (near.left <= frame.left) dx = std::min(dx, frame.left - crop.left);
  if (near.top <= frame.top) dy = std::min(dy, frame.top - crop.top);
  if (near.right >= frame.right) dx = std::max(dx, frame.right - crop.right);
  if (near.bottom >= frame.bottom) dy = std::max(dy, frame.bottom - crop.bottom);
  return moved(last.crop, dx, dy);
}

Outline expected_outline(const Sighting& sighting) {
  const Subject& last = sighting.earlier->subject;
  return {region_of(last), Grid::over(Box::of(moved(last.crop, sighting.dx, sighting.dy)), last.mask.size)};
}

// Between scans, the subjects that were tracked share out the frame. The first is instance 1.
Territories territories_of(const std::vector<Sighting>& seen, cpu::Rgb frame, const Segmenter& segmenter,
                           int threads) {
  if (seen.size() < 2) return {};
  const Box all = Box::of(frame.size);
  Scan scan = resized(frame, all, scan_size(all, segmenter), threads);
  Plane<std::uint16_t> seeds(scan.mask.size);
  for (std::size_t n = 0; n < seen.size(); ++n) {
    const auto [region, grid, is_sure] = expected_outline(seen[n]);
    for (const Run& run : region.runs) {
      const Box box = scan.grid.from_photo(grid.to_photo(run.box()));
      scan.mask.fill(box, 1);
      seeds.fill({box.left + 1, box.top, box.right - 1, box.top + 1}, static_cast<std::uint16_t>(n + 1));
    }
  }
  return {scan, std::move(seeds)};
}

// Leaves in a newly segmented crop what continues the earlier subject.
void continue_in(Sighting& sighting, Subject segmented, const Territories& territories) {
  const Subject& last = sighting.earlier->subject;
  sighting.subject = std::move(segmented);
  sighting.subject.limit = last.limit;
  isolate(sighting.subject, expected_outline(sighting), territories, sighting.instance);
  sighting.is_unlike =
      sighting.is_unlike &&
      difference(mean_of(colours_of(last)), mean_of(colours_of(sighting.subject))) > kChangeOfColour;
  if (!sighting.is_unlike)
    sighting.subject.confidence = std::lerp(sighting.subject.confidence, last.confidence, kConfidenceHeld);
}

struct Sightings {
  std::vector<Sighting> all;
  Territories territories;
};

Sightings segment_tracks(const std::vector<Track>& tracks, cpu::Rgb frame, const Segmenter& segmenter,
                         int threads) {
  std::vector<Sighting> seen(tracks.size());
  cpu::for_each_image(std::ssize(tracks), threads, [&](std::int64_t n, std::int64_t, int own_threads) {
    Sighting& sighting = seen[n] = locate(tracks[n], frame, own_threads);
    sighting.leaving = tracks[n].leaving;
    keep_drawing(sighting, frame, own_threads);
  });
  std::erase_if(seen, [](const Sighting& one) {
    return (one.earlier->subject.box.moved(one.dx, one.dy) & one.earlier->subject.limit).empty();
  });
  std::vector<Sighting*> changed;
  std::vector<Square> crops;
  for (Sighting& sighting : seen) {
    sighting.instance = static_cast<int>(&sighting - seen.data() + 1);
    if (sighting.subject.overlay) continue;
    changed.push_back(&sighting);
    crops.push_back(carried(sighting.earlier->subject, sighting.dx, sighting.dy));
  }
  Territories territories = changed.empty() ? Territories() : territories_of(seen, frame, segmenter, threads);
  std::vector<Subject> segmented = segment_crops(frame, crops, segmenter, threads);
  cpu::for_each_image(std::ssize(changed), threads, [&](std::int64_t n, std::int64_t, int) {
    continue_in(*changed[n], std::move(segmented[n]), territories);
  });
  return {std::move(seen), std::move(territories)};
}

bool calls_for_scan(const Sighting& sighting) {
  const Subject &subject = sighting.subject, &last = sighting.earlier->subject;
  const Box expected = sighting.earlier->scanned.moved(sighting.dx, sighting.dy) & subject.limit;
  return sighting.is_unlike || subject.box.empty() || is_newly_cramped(subject, last) ||
         furthest_edge(subject.box, expected) > kReshaped * subject.crop.side;
}

// Whether the subject's crop will do in place of the best one, which was taken around `box`.
bool still_fits(const Subject& subject, Square best, Box box) {
  return has_room(subject.box | box, subject.crop, subject.limit) &&
         furthest_edge(Box::of(subject.crop), Box::of(best)) <= kCropSlack * best.side;
}

// The index of the sighting that lies most nearly where `box` does.
std::optional<std::size_t> likest(const std::vector<Sighting>& seen, Box box) {
  std::optional<std::size_t> best;
  double most = 0;
  for (std::size_t n = 0; n < seen.size(); ++n) {
    const Box other = seen[n].earlier->subject.box.moved(seen[n].dx, seen[n].dy);
    const double shared = (box & other).area(), likeness = shared / (box | other).area();
    if (shared < kLeastOverlap * std::min(box.area(), other.area()) || likeness <= most) continue;
    best = n;
    most = likeness;
  }
  return best;
}

// What is to be drawn, from the subjects that were tracked and those that a scan has found.
std::vector<Sighting> reconcile(Sightings tracked, std::vector<Subject> found, bool questions_kind,
                                cpu::Rgb frame, const Segmenter& segmenter, int threads) {
  std::vector<Sighting>& seen = tracked.all;
  std::vector<Sighting> kept;
  std::vector<Subject> confirmed;
  std::vector<bool> continued(seen.size());
  const bool has_sure_one = has_sure_subject(found, kLeastConfidence);
  for (Subject& subject : found) {
    const std::optional<std::size_t> n = likest(seen, subject.box);
    const bool is_known = n && !seen[*n].is_unlike;
    if (questions_kind && !is_known && !has_sure_one) continue;
    Sighting& sighting = kept.emplace_back(n ? seen[*n] : Sighting{});
    const bool keeps_crop = is_known && !continued[*n] && !sighting.subject.box.empty() &&
                            still_fits(sighting.subject, subject.crop, subject.box);
    if (!keeps_crop) sighting.subject = subject;
    sighting.leaving = false;
    if (n) continued[*n] = true;
    confirmed.push_back(std::move(subject));
  }

  for (std::size_t n = 0; n < seen.size(); ++n) {
    Sighting& missed = seen[n];
    if (continued[n] || missed.is_unlike || covered_share(missed.subject, confirmed) >= kTakenOver) continue;
    missed.leaving = questions_kind && missed.subject.confidence < kStayingConfidence;
    if (const Box box = missed.subject.box; !box.empty() && !missed.subject.overlay) {
      const Square best = crop_around(box, frame.size, segmenter.margin);
      if (best != missed.subject.crop && !still_fits(missed.subject, best, box))
        continue_in(missed, std::move(segment_crops(frame, {&best, 1}, segmenter, threads).front()),
                    tracked.territories);
    }
    confirmed.push_back(missed.subject);
    kept.push_back(std::move(missed));
  }
  return kept;
}

// A mask's crops and the whole frame's are the same in every frame.
std::vector<Sighting> in_fixed_crops(const std::vector<Track>& tracks, std::vector<Subject> found,
                                     cpu::Rgb frame, int threads) {
  std::vector<Sighting> seen;
  for (Subject& subject : found) {
    const auto track =
        std::ranges::find(tracks, subject.crop, [](const Track& each) { return each.subject.crop; });
    seen.push_back(track == tracks.end() ? Sighting{} : locate(*track, frame, threads));
    seen.back().subject = std::move(subject);
  }
  return seen;
}

// The box of the steadied mask, with each edge left where it was expected unless it has clearly moved.
Box steady_box(const Subject& subject, Box expected) {
  const Box box = subject.grid().to_photo(region_of(subject).box) & subject.limit;
  const auto edge = [&](int now, int before) {
    return std::abs(now - before) <= std::max(kJitter * subject.crop.side, 1.0) ? before : now;
  };
  const Box steady = Box{edge(box.left, expected.left), edge(box.top, expected.top),
                         edge(box.right, expected.right), edge(box.bottom, expected.bottom)} &
                     subject.limit;
  return box.empty() || steady.empty() ? box : steady;
}

Track track_of(Sighting sighting, cpu::Rgb frame, bool was_scanned, float first_presence, int threads) {
  auto& [subject, earlier, dx, dy, is_unlike, leaving, instance, appearance] = sighting;
  Track track{std::move(subject), dx, dy, {}, first_presence, leaving, earlier && earlier->is_chosen};
  track.subject.boxes.clear();  // Only a search reads them, and a track is copied in every frame.
  if (earlier) {
    track.presence = std::min(earlier->presence + (leaving ? -kFadeStep : kFadeStep), 1.f);
    if (!earlier->warp) track.result = earlier->result;  // Or else that frame was never drawn.
    if (leaving) track.subject.overlay.reset();
  }
  if (earlier && !track.subject.overlay) {
    track.subject.warp = {};
    track.warp.emplace(earlier->subject, track.subject, dx, dy, threads);
    track.warp->steady_masks(earlier->subject, track.subject);
    if (track.subject.user_mask.box.empty())
      track.subject.box = steady_box(track.subject, earlier->subject.box.moved(dx, dy));
  }
  track.appearance = track.subject.overlay
                         ? earlier->appearance
                         : std::make_shared<Colours>(appearance_of(track.subject, frame, threads));
  track.scanned = was_scanned ? track.subject.box : earlier->scanned.moved(dx, dy);
  return track;
}

// From 1 for the same style to 0 for another.
float sameness(std::span<const float> before, std::span<const float> now) {
  if (before.size() != now.size()) return 0;
  double step = 0, length = 1e-12;
  for (std::size_t at = 0; at < now.size(); ++at) {
    step += std::pow(now[at] - before[at], 2);
    length += std::pow(now[at], 2);
  }
  return static_cast<float>(std::max(0.0, 1 - std::sqrt(step / length) / kOtherStyle));
}

}  // namespace

Tracker::Tracker(const Where& where) : where_(where) {
  where_.points.swap(points_);
  where_.least_confidence = kStayingConfidence;
  for (cpu::Grey& mask : where_.masks) {
    cpu::check_image_size(mask.size);
    const auto copy = std::make_shared<Plane<std::uint8_t>>(mask.size);
    for (int y = 0; y < mask.size.height; ++y) std::copy_n(mask.row(y), mask.size.width, &copy->at(0, y));
    mask = {masks_.emplace_back(copy)->values.data(), mask.size, mask.size.width};
  }
}

bool Tracker::starts_afresh(cpu::Rgb frame, int threads) {
  constexpr ImageSize kSize{kThumbnailSide, kThumbnailSide};
  std::array<std::uint8_t, 3 * kThumbnailSide * kThumbnailSide> pixels;
  const int step = std::max(frame.size.height / (4 * kThumbnailSide), 1);  // Four rows to a cell will do.
  const cpu::Rgb rows{frame.pixels, {frame.size.width, frame.size.height / step}, step * frame.row_bytes};
  cpu::resize(rows, {pixels.data(), kSize, 3 * kSize.width}, threads);
  const Colours last = std::exchange(thumbnail_, colours_of(pixels.data(), kSize));
  if (std::exchange(size_, frame.size) != frame.size) return true;
  const float contrast = (contrast_of(last) + contrast_of(thumbnail_)) / 2;
  return find_shift(last, thumbnail_).difference > std::max(kCutShare * contrast, kCutLevels);
}

std::vector<Subject> Tracker::track(cpu::Rgb frame, const Segmenter& segmenter, int threads) {
  cpu::check_image_size(frame.size);
  std::vector<Track> before = std::exchange(tracks_, {});
  const bool is_first = size_.area() == 0;
  bool afresh = starts_afresh(frame, threads);
  if (afresh) before.clear();

  std::vector<Sighting> seen;
  bool scans = true;
  if (!where_.masks.empty() || where_.whole) {
    seen = in_fixed_crops(before, find_subjects(frame, segmenter, where_, threads), frame, threads);
    afresh = true;
  } else {
    Sightings tracked = segment_tracks(before, frame, segmenter, threads);
    // In a crowd, some subject always seems to have changed.
    scans = ++frames_since_scan_ >= kFramesBetweenScans ||
            kRestlessShare * tracked.all.size() <= std::ranges::count_if(tracked.all, calls_for_scan);
    // A cut between two scenes that are much alike.
    afresh |= !tracked.all.empty() && std::ranges::all_of(tracked.all, &Sighting::is_unlike);
    if (scans) {
      frames_since_scan_ = 0;
      std::vector<const Subject*> known;
      for (const Sighting& one : tracked.all) {
        if (one.subject.overlay && !one.leaving && !calls_for_scan(one)) known.push_back(&one.subject);
      }
      std::vector<Subject> found = find_subjects(frame, segmenter, where_, threads, known);
      seen = reconcile(std::move(tracked), std::move(found), where_.boxes.empty(), frame, segmenter, threads);
    } else {
      seen = std::move(tracked.all);
    }
  }

  std::vector<Track> after(seen.size());
  cpu::for_each_image(std::ssize(seen), threads, [&](std::int64_t n, std::int64_t, int own_threads) {
    after[n] = track_of(std::move(seen[n]), frame, scans, afresh ? 1 : kFadeStep, own_threads);
  });
  std::erase_if(after, [](const Track& one) { return one.presence <= 0 || one.subject.box.empty(); });
  tracks_ = std::move(after);
  std::ranges::stable_sort(tracks_, std::greater(), [](const Track& one) { return one.subject.box.area(); });
  std::vector<Subject> subjects;
  for (const Track& track : tracks_) subjects.push_back(track.subject);
  if (is_first || points_.empty()) {
    const std::vector<bool> chosen = lie_under(subjects, points_);
    for (std::size_t n = 0; n < tracks_.size(); ++n) tracks_[n].is_chosen = chosen[n];
  }
  std::erase_if(subjects, [&](const Subject& one) { return !tracks_[&one - subjects.data()].is_chosen; });
  return subjects;
}

void Tracker::steady(std::span<std::uint8_t> results, std::span<const float> style, int threads) {
  std::vector<Track*> drawn;
  for (Track& track : tracks_) {
    if (track.is_chosen && !track.subject.overlay) drawn.push_back(&track);
  }
  const std::size_t area = drawn.empty() ? 0 : drawn[0]->subject.mask.values.size();
  const std::size_t channels = result_channels(drawn.size() * area, results);
  const float held = kResultHeld * sameness(style_, style);
  style_.assign(style.begin(), style.end());
  cpu::for_each_image(std::ssize(drawn), threads, [&](std::int64_t n, std::int64_t, int own_threads) {
    Track& track = *drawn[n];
    std::uint8_t* pixel = &results[n * area * channels];
    const Subject& subject = track.subject;
    Colours result(subject.mask.size);
    for (std::size_t at = 0; at < result.values.size(); ++at) {
      result.values[at] = cpu::load(pixel + channels * at);
      result.values[at][3] = channels == 4 ? pixel[4 * at + 3] / 255.f : subject.mask.values[at];
    }
    if (track.warp && track.result) track.warp->steady_result(*track.result, held, result, own_threads);
    for (std::size_t at = 0; at < result.values.size(); ++at, pixel += channels) {
      const cpu::Colour source = cpu::load(&subject.image[3 * at]);
      cpu::store(pixel, source + track.presence * (result.values[at] - source));
      if (channels == 4) cpu::store(pixel + 3, 255 * result.values[at][3]);
    }
    track.result = std::make_shared<Colours>(std::move(result));
    track.warp.reset();
  });
}

void Tracker::keep(std::span<const std::shared_ptr<const Overlay>> overlays) {
  for (auto overlay = overlays.begin(); Track& track : tracks_) {
    if (track.is_chosen) track.subject.overlay = *overlay++;
  }
}

void Tracker::expect(std::vector<float> settings) {
  if (std::exchange(settings_, settings) == settings) return;
  for (Track& track : tracks_) track.subject.overlay.reset();
}

}  // namespace zstgan::subjects
