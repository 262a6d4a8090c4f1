// subject_contracts MODEL BACKEND WIDTH HEIGHT < LEVELS: checks what zstgan.h promises of a model that finds
// subjects, on a photo that has one, and names each promise that is broken.
#include <numeric>

#include "promises.h"

namespace {

Noise blank(int width, int height) {
  Noise image(width, height);
  std::fill(image.bytes.begin(), image.bytes.end(), 128);
  return image;
}

Noise read_photo(int width, int height) {
  Noise photo(width, height, 5);
  for (int y = 0; y < height; ++y) {
    for (int at = 0, level = 0; at < 3 * width && std::cin >> level; ++at) {
      photo.bytes[y * photo.row_bytes + at] = static_cast<uint8_t>(level);
    }
  }
  return photo;
}

void no_subject_is_an_outcome(zstgan::Model& model, const zstgan::Style& style, const Noise& photo) {
  const Noise empty = blank(90, 70);
  Noise copy(90, 70), together = photo, in_steps = photo;
  expect_refusal(
      "copies: 0.",
      [&] { model.translate(style, {empty.image(), photo.image()}, {copy.canvas(), together.canvas()}); },
      ZSTGAN_NO_SUBJECT);
  expect(copy.bytes == empty.bytes, "an image with no subject is copied");
  expect(!together.near(photo), "the other images are redrawn");

  const zstgan::Subjects subjects = model.find(photo.image());
  expect(!subjects.list().empty() && subjects.list()[0].confidence >= 0.5f, "the subject is listed");
  model.translate_subjects(style, photo.image(), subjects, in_steps.canvas());
  expect(in_steps.near(together), "the steps equal the one call");
  expect(model.style_from_subjects(subjects).values() != style.values(), "a subject has a style of its own");

  const zstgan::Subjects none = model.find(empty.image());
  Noise again(90, 70);
  expect_refusal(
      "no subject", [&] { model.translate_subjects(style, empty.image(), none, again.canvas()); },
      ZSTGAN_NO_SUBJECT);
  expect(none.list().empty() && again.bytes == empty.bytes, "no subjects give a copy");
  expect_refusal("example 0", [&] { model.style_from_pictures({empty.image()}); }, ZSTGAN_NO_SUBJECT);
  expect_refusal("no subject", [&] { model.style_from_subjects(none); }, ZSTGAN_NO_SUBJECT);
}

// The first and the last share a scan, and the second has one of another shape.
void a_batch_equals_single_calls(zstgan::Model& model, const zstgan::Style& style, const Noise& photo) {
  std::vector<zstgan::Picture> images;
  std::vector<Noise> together;
  std::vector<zstgan::Canvas> results;
  for (const auto& [left, width] :
       {std::pair{0, photo.width - 4}, {40, photo.height}, {4, photo.width - 4}}) {
    images.push_back({&photo.bytes[3 * left], width, photo.height, photo.row_bytes});
    results.push_back(together.emplace_back(width, photo.height).canvas());
  }
  model.translate(style, images, results);
  for (size_t index = 0; index < images.size(); ++index) {
    Noise alone(images[index].width, photo.height);
    model.translate(style, {images[index]}, {alone.canvas()});
    expect(alone.near(together[index]), "a batch equals single calls");
  }
}

void a_mask_with_padded_rows_is_followed(zstgan::Model& model, const zstgan::Style& style) {
  constexpr int kWidth = 50, kHeight = 40, kRowBytes = 64;
  const Noise photo(kWidth, kHeight);
  std::vector<uint8_t> mask(kRowBytes * kHeight, 255), drawn = mask;
  for (int y = 0; y < kHeight; ++y) std::fill_n(&mask[y * kRowBytes], 30, 0);
  zstgan::Where where;
  where.mask = {mask.data(), kWidth, kHeight, kRowBytes};
  const zstgan::Subjects subjects = model.find(photo.image(), where);
  int left = kWidth, top = kHeight, right = 0, bottom = 0;
  for (const auto& subject : subjects.list()) {  // A mask is divided between its instances.
    const zstgan::Box box = subject.box;
    left = std::min(left, box.x), right = std::max(right, box.x + box.width);
    top = std::min(top, box.y), bottom = std::max(bottom, box.y + box.height);
  }
  expect(left == 30 && top == 0 && right == kWidth && bottom == kHeight, "a mask gives the boxes");

  Noise result = photo;
  model.translate_subjects(style, photo.image(), subjects, result.canvas(), 0);
  model.draw_mask(photo.image(), subjects, {drawn.data(), kWidth, kHeight, kRowBytes});
  expect(drawn == mask && !result.near(photo), "the mask is what is redrawn");
  for (size_t row = 0; row < photo.bytes.size(); row += photo.row_bytes) {
    expect(std::equal(&photo.bytes[row], &photo.bytes[row + 3 * 30], &result.bytes[row]),
           "nothing outside the mask changes");
  }

  Noise other(8, 8);
  expect_refusal("another image",
                 [&] { model.translate_subjects(style, other.image(), subjects, other.canvas()); });
  expect_refusal("50 x 40",
                 [&] { model.translate_subjects(style, photo.image(), subjects, other.canvas()); });
  expect_refusal("from 0 to 1",
                 [&] { model.translate_subjects(style, photo.image(), subjects, result.canvas(), 2); });
  expect_refusal("8 x 8", [&] { model.find(other.image(), where); });
  expect_refusal("outside the image",
                 [&] { model.find(other.image(), {{{INT32_MAX, 0, INT32_MAX, 5}}, {}, false}); });
  expect_refusal("in one way", [&] { model.find(photo.image(), {{}, where.mask, true}); });
}

void points_and_parts_choose_what_changes(zstgan::Model& model, const zstgan::Style& style,
                                          const Noise& photo) {
  const zstgan::Box box = model.find(photo.image()).list().at(0).box;
  zstgan::Where where;
  where.points = {{box.x + box.width / 2, box.y + box.height / 2}};
  const zstgan::Subjects subjects = model.find(photo.image(), where);
  expect(subjects.list().size() == 1 && subjects.list()[0].box.x == box.x, "a point chooses its subject");
  where.points = {{2, 2}};
  expect_refusal("no subject at", [&] { model.find(photo.image(), where); });

  const auto changed = [&](const zstgan::Style& target) {
    Noise result = photo;
    model.translate_subjects(target, photo.image(), subjects, result.canvas(), 0.8f);
    return std::inner_product(photo.bytes.begin(), photo.bytes.end(), result.bytes.begin(), 0, std::plus(),
                              std::not_equal_to());
  };
  const int centre = changed(model.with_parts(style, {"center"}));
  expect(0 < centre && centre < changed(style) / 3, "only the part changes");
  expect_refusal("no part 'wheel'", [&] { model.with_parts(style, {"wheel"}); });
}

void a_stream_tracks_its_subject(zstgan::Model& model, const zstgan::Style& style, const Noise& photo) {
  constexpr int kStep = 3, kFrames = 3;
  const int width = photo.width - kStep * kFrames;
  const auto frame = [&](int index) {
    return zstgan::Picture{&photo.bytes[3 * kStep * index], width, photo.height, photo.row_bytes};
  };
  zstgan::Stream stream(model);
  Noise result(width, photo.height), alone = result;
  model.translate(style, {frame(0)}, {alone.canvas()});
  stream.translate(style, frame(0), result.canvas());
  expect(result.near(alone), "a stream's first frame is redrawn as a photo is");
  const zstgan::Box first = stream.subjects().at(0).box;
  for (int index = 1; index < kFrames; ++index) {
    stream.translate(style, frame(index), result.canvas());
    const zstgan::Box box = stream.subjects().at(0).box;
    expect(box.x == first.x - kStep * index && box.width == first.width, "a box moves with its subject");
  }

  const Noise empty = blank(width, photo.height);
  stream.translate(style, empty.image(), result.canvas());
  expect(result.bytes == empty.bytes && stream.subjects().empty(), "a frame with no subject is copied");
  expect_refusal("from 0 to 1", [&] { stream.translate(style, frame(0), result.canvas(), 2); });
  expect_refusal("image's size", [&] { stream.translate(style, photo.image(), result.canvas()); });
}

}  // namespace

int main(int count, char** words) {
  if (count != 5) return 2;
  zstgan::Options options{};
  options.backend = words[2];
  options.batch_size = 3;
  zstgan::Model model(words[1], options);
  expect(model.info().finds_subjects, "the model says that it finds subjects");
  const zstgan::Style style = model.style_from_class(model.info().classes[0]);

  const Noise photo = read_photo(std::stoi(words[3]), std::stoi(words[4]));
  no_subject_is_an_outcome(model, style, photo);
  a_batch_equals_single_calls(model, style, photo);
  points_and_parts_choose_what_changes(model, style, photo);
  a_stream_tracks_its_subject(model, style, photo);
  a_mask_with_padded_rows_is_followed(model, style);
  float unused = 0;
  expect_refusal(
      "host", [&] { model.translate_on_device(style, &unused, &unused, 1, 64, 64, nullptr); },
      ZSTGAN_UNAVAILABLE);
  options.size = 48;
  expect_refusal("option size", [&] { zstgan::Model refused(words[1], options); });
  return broken > 0;
}
