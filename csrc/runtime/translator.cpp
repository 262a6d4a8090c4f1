#include "runtime/translator.h"

#include <cmath>
#include <cstdlib>
#include <deque>

#include "composite/detail.h"
#include "style/blend.h"

namespace zstgan::runtime {
namespace {

constexpr double kOpaqueFromStrength = 0.25;

}  // namespace

Translator::Translator(Model model, Backend& backend, int cores)
    : model_(std::move(model)), networks_(backend, cores), styles_(model_, networks_), cores_(cores) {
  // glibc keeps twice the largest block that it has seen freed. Or each photo's planes would fault in anew.
  void* volatile block = std::malloc(16 << 20);
  std::free(block);
}

Style Translator::style_of(const Scene& scene, int threads) {
  if (scene.crop_count() == 0) fail(ZSTGAN_NO_SUBJECT, "There is no subject to take a style from.");
  const std::span own = scene.own_style(0, networks_, spec().size, threads);
  return styles_.from_values({own.begin(), own.end()});
}

std::vector<Redrawn> Translator::redraw(std::span<const Job> jobs, Resources resources) {
  std::vector<Redrawn> results = draw(jobs, resources);
  if (spec().plan.generator.empty()) return results;  // A custom generator's graph takes one size.
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const auto draw_crop = [&](subjects::Subject crop) {
      return draw_enlarged(std::move(crop), *jobs[index].style);
    };
    auto& [crops, compositing] = results[index];
    const std::span found = jobs[index].scene->subjects();
    for (std::size_t crop = 0; crop < found.size(); ++crop) {
      const std::size_t bytes = crops.bytes.size() / found.size();
      compositing.details.push_back(subjects::draw_detail(found[crop],
                                                          std::span(crops.bytes).subspan(crop * bytes, bytes),
                                                          compositing.keep, spec().plan.rings, draw_crop));
    }
  }
  return results;
}

// An export's graphs take one size, so this is the native engine's work under every backend.
std::vector<std::uint8_t> Translator::draw_enlarged(subjects::Subject crop, const Style& style) {
  const Scene scene({}, {std::move(crop)});
  Inputs row = scene.inputs(0);
  row["style"] = TensorView::row(style.values);
  row["keep"] = TensorView::row({&subjects::kDetailKeep, 1});
  Stack result;
  networks_.exclusively([&] {
    if (!enlarged_generator_)
      enlarged_generator_ = load_native("redraw", spec(), model_.read_weights, cores_);
    result.append(enlarged_generator_->run(row));
  });
  return std::move(result.bytes);
}

std::vector<Redrawn> Translator::draw(std::span<const Job> jobs, Resources resources) {
  std::vector<Redrawn> results(jobs.size());
  std::size_t most_crops = 0;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const Style& style = *jobs[index].style;
    styles_.check(style);
    results[index].compositing = {
        .keep = static_cast<float>(std::lerp(1.0, style.effective_keep(), style.strength)),
        .opacity = static_cast<float>(std::min(1.0, style.strength / kOpaqueFromStrength)),
        .parts = style.parts,
        .kept_parts = spec().kept_parts,
        .accent_parts = spec().accent_parts};
    most_crops = std::max(most_crops, jobs[index].scene->crop_count());
  }

  // One crop's rows are neighbours, so that the native engine encodes its content once for all styles.
  std::vector<Inputs> rows;
  std::vector<Redrawn*> owners;
  std::deque<std::vector<float>> blends;
  for (std::size_t crop = 0; crop < most_crops; ++crop) {
    for (std::size_t index = 0; index < jobs.size(); ++index) {
      const auto [scene, style] = jobs[index];
      if (crop >= scene->crop_count() || !scene->needs_result(crop)) continue;
      std::span<const float> values = style->values;
      if (style->strength < 1) {
        const styles::Ingredient ends[] = {
            {scene->own_style(crop, networks_, spec().size, resources.threads), 1 - style->strength},
            {values, style->strength}};
        values = blends.emplace_back(styles::blend(ends, style->space.unit_styles));
      }
      subjects::Compositing& compositing = results[index].compositing;
      if (compositing.keep > subjects::kRecolouringFrom) {
        std::valarray<double> exact(values.size());
        std::ranges::copy(values, std::begin(exact));
        for (const styles::Colour& c : styles_.part_colours().read(exact))
          compositing.part_colours.push_back(
              cpu::Colour{static_cast<float>(c[0]), static_cast<float>(c[1]), static_cast<float>(c[2])});
      }
      Inputs& row = rows.emplace_back(scene->inputs(crop));
      row["style"] = TensorView::row(values);
      if (row.contains("mask")) row["keep"] = TensorView::row({&compositing.keep, 1});
      owners.push_back(&results[index]);
    }
  }

  std::vector<Stack> outputs = networks_.run("redraw", rows, resources.batch_size);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Stack output = std::move(outputs[row]);
    const Shape& given = rows[row].at("pixels").shape;
    if (output.element != Element::kUint8 || output.shape.size() != 4 ||
        !std::equal(given.begin(), given.end() - 1, output.shape.begin())) {
      fail(ZSTGAN_BAD_FILE, "The model's graphs do not match its manifest. Export again.");
    }
    owners[row]->crops.append(output.view());
  }
  return results;
}

Scene Translator::translate_next(Tracker& tracker, cpu::Rgb frame, const Style& style, int size,
                                 cpu::WritableRgb result, Resources resources) {
  styles_.check(style);  // Before the tracker moves on.
  std::vector<float> settings = style.values;
  settings.insert(settings.end(), style.parts.begin(), style.parts.end());
  settings.insert(settings.end(),
                  {static_cast<float>(style.effective_keep()), static_cast<float>(style.strength)});
  tracker.expect(std::move(settings));
  Scene scene = cropper(resources).track(tracker, frame, size);
  const Job job{&scene, &style};
  scene.composite_next(tracker, frame, std::move(draw({&job, 1}, resources).front()), style.values, result,
                       resources.threads);
  return scene;
}

}  // namespace zstgan::runtime
