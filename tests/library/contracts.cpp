// contracts MODEL BACKEND: checks what zstgan.h promises, and names each promise that is broken.
#include <algorithm>
#include <cmath>
#include <future>

#include "promises.h"

namespace {

void batches_equal_single_calls_from_other_threads(zstgan::Model& model, const zstgan::Style& style) {
  const std::vector<Noise> photos{{40, 40}, {61, 37}, {3, 3}, {40, 40, 7}, {50, 50}, {33, 33}};
  std::vector<Noise> together = photos;
  std::vector<zstgan::Picture> images;
  std::vector<zstgan::Canvas> results;
  std::vector<std::future<Noise>> alone;
  for (size_t index = 0; index < photos.size(); ++index) {
    images.push_back(photos[index].image());
    results.push_back(together[index].canvas());
    alone.push_back(std::async(std::launch::async, [&, index] {
      Noise result = photos[index];
      model.translate(style, {photos[index].image()}, {result.canvas()});
      return result;
    }));
  }
  model.translate(style, images, results);
  for (size_t index = 0; index < photos.size(); ++index) {
    expect(together[index].near(alone[index].get()), "a batch equals single calls");
    expect(!together[index].near(photos[index]), "every image is redrawn");
  }
  const size_t dense = 3 * 40;
  expect(std::equal(&photos[3].bytes[dense], &photos[3].bytes[dense + 7], &together[3].bytes[dense]),
         "the padding of rows is left alone");
}

void a_stream_redraws_each_frame_alone(zstgan::Model& model, const zstgan::Style& style) {
  zstgan::Stream stream(model);
  for (const Noise& frame : {Noise(40, 36), Noise(40, 36)}) {
    Noise streamed = frame, alone = frame;
    stream.translate(style, frame.image(), streamed.canvas());
    model.translate(style, {frame.image()}, {alone.canvas()});
    expect(streamed.bytes == alone.bytes, "a stream redraws each frame alone");
  }
  expect_refusal("no segmenter", [&] { zstgan::Stream refused(model, {{{0, 0, 5, 5}}, {}, false}); });
}

void mistakes_are_named(zstgan::Model& model, const zstgan::Style& style) {
  Noise square(8, 8), wide(9, 8), thread(400, 2), copy = thread;
  const uint8_t* pixels = square.bytes.data();
  expect_refusal("no class 'nothing'", [&] { model.style_from_class("nothing"); });
  expect_refusal("no example images", [&] { model.style_from_pictures({}); });
  expect_refusal("null", [&] { model.style_from_pictures({{nullptr, 8, 8, 0}}); });
  expect_refusal("rows of 5 bytes", [&] { model.style_from_pictures({{pixels, 8, 8, 5}}); });
  expect_refusal("image", [&] { model.style_from_pictures({{pixels, -8, 8, 0}}); });
  expect_refusal("descriptions", [&] { model.style_from_description({1}); });
  expect_refusal("all finite",
                 [&] { model.style_from_description(std::vector(model.info().description_size, NAN)); });
  expect_refusal("more than zero", [&] { zstgan::Style::blend({}); });
  expect_refusal("finite", [&] { zstgan::Style::blend({{style, NAN}}); });
  expect_refusal("from 0 to 1", [&] { style.with_strength(NAN); });
  expect_refusal("from 0 to 1", [&] { style.with_keep(2); });
  expect_refusal("8 x 8", [&] { model.translate(style, {square.image()}, {wide.canvas()}); });
  expect_refusal("32 times", [&] { model.translate(style, {thread.image()}, {copy.canvas()}); });
  expect_refusal("no segmenter", [&] { model.find(square.image()); });
  expect_refusal("'style' is null", [&] { model.translate(zstgan::Style(nullptr), {}, {}); });
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  zstgan::Options options{};
  options.backend = words[2];
  options.size = 48;
  options.batch_size = 4;
  zstgan::Model model(words[1], options);
  const zstgan::Style style = model.style_from_class(model.info().classes[0]);

  batches_equal_single_calls_from_other_threads(model, style);
  expect(style.values() != model.style_from_class(model.info().classes[1]).values(),
         "classes have styles of their own");
  expect(style.values() == zstgan::Style::blend({{style, 3}}).values(), "a blend of one is that style");
  a_stream_redraws_each_frame_alone(model, style);
  mistakes_are_named(model, style);
  options.batch_size = -1;
  expect_refusal("batch_size", [&] { zstgan::Model refused(words[1], options); });
  return broken > 0;
}
