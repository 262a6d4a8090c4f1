#include "runtime/subject_redrawer.h"

#include "composite/composite.h"
#include "ops/cpu/inference/sketch.h"
#include "runtime/shared_looks.h"

namespace zstgan::runtime {
namespace {

using subjects::Subject;

template <class T>
void append(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

Squares squares_of(std::span<const Subject* const> found, const Folder& folder) {
  const int count = static_cast<int>(found.size()), size = folder.size, cells = size / cpu::kPartStride;
  Squares squares{
      {count, size, size}, {{count, 1, size, size}, {}}, {{count, folder.parts, cells, cells}, {}}};
  squares.images.pixels.clear();
  for (const Subject* subject : found) {
    append(squares.images.pixels, subject->image);
    append(squares.masks.values, subject->mask.values);
    append(squares.parts.values, subject->parts);
  }
  return squares;
}

}  // namespace

subjects::Segmenter SubjectRedrawer::segmenter() const {
  const auto look = [this](std::span<const std::uint8_t> pixels, int count, cpu::ImageSize size) {
    Batch images(count, size.height, size.width);
    std::ranges::copy(pixels, images.pixels.begin());
    return backend.look(images);
  };
  return {look, folder.size, folder.parts, folder.margin};
}

std::vector<Subject> SubjectRedrawer::find(cpu::Rgb photo, const subjects::Where& where) const {
  return subjects::find_subjects(photo, segmenter(), where, settings.threads);
}

std::vector<std::vector<Subject>> SubjectRedrawer::find_in_each(std::span<const cpu::Rgb> photos) const {
  if (photos.size() == 1) return {find(photos.front(), {})};
  std::vector<std::vector<Subject>> found(photos.size());
  const int threads_each = std::max(settings.threads / static_cast<int>(photos.size()), 1);
  share_looks(photos.size(), settings.threads, segmenter().run, [&](std::size_t index, const Look& look) {
    subjects::Segmenter own = segmenter();
    own.run = look;
    found[index] = subjects::find_subjects(photos[index], own, {}, threads_each);
  });
  return found;
}

std::vector<float> SubjectRedrawer::style_of(const Subject& subject) const {
  return backend.style_of_subject(squares_of(std::array{&subject}, folder));
}

std::vector<std::uint8_t> SubjectRedrawer::draw(std::span<const Job> jobs, std::span<const float> style,
                                                float keep) const {
  std::vector<const Subject*> all;
  for (const Job& job : jobs) {
    for (const Subject& subject : job.found) all.push_back(&subject);
  }
  std::vector<std::uint8_t> redrawn;
  for (std::span waiting(all); !waiting.empty();) {
    const std::size_t count = std::min<std::size_t>(waiting.size(), settings.batch_size);
    append(redrawn, backend.redraw_subjects(squares_of(waiting.first(count), folder), style, keep).pixels);
    waiting = waiting.subspan(count);
  }
  return redrawn;
}

void SubjectRedrawer::redraw(std::span<const Job> jobs, std::span<const float> style, float keep) const {
  const std::vector<std::uint8_t> redrawn = draw(jobs, style, keep);
  std::span<const std::uint8_t> remaining(redrawn);
  for (const auto& [photo, found, result] : jobs) {
    const std::size_t bytes = found.size() * 3 * folder.size * folder.size;
    subjects::composite(photo, found, remaining.first(bytes), keep, 1, result, settings.threads);
    remaining = remaining.subspan(bytes);
  }
}

std::vector<Subject> SubjectRedrawer::redraw_next(subjects::Tracker& tracker, cpu::Rgb frame,
                                                  std::span<const float> style, float keep,
                                                  cpu::WritableRgb result) const {
  std::vector<Subject> found = tracker.track(frame, segmenter(), settings.threads);
  std::vector<std::uint8_t> redrawn = draw(std::array{Job{frame, found, result}}, style, keep);
  tracker.steady(redrawn, style, settings.threads);
  subjects::composite(frame, found, redrawn, keep, 1, result, settings.threads);
  return found;
}

}  // namespace zstgan::runtime
