#include "runtime/native.h"

#include <cstring>

#include "engine/attribute_encoder.h"
#include "engine/engine.h"
#include "engine/program.h"
#include "ops/cpu/parallel.h"
#include "ops/cpu/simd/table.h"

namespace zstgan::runtime {
namespace {

// How many rows from `first` on are the same in these ports.
std::int64_t equal_rows(const Inputs& inputs, std::initializer_list<const char*> ports, std::int64_t first) {
  const auto is_equal = [&](std::int64_t row) {
    return std::ranges::all_of(ports, [&](const char* port) {
      if (!inputs.contains(port)) return true;
      const TensorView one = inputs.at(port).rows(first, 1), other = inputs.at(port).rows(row, 1);
      return std::memcmp(one.data, other.data, one.bytes()) == 0;
    });
  };
  std::int64_t end = first + 1;
  while (end < inputs.at("pixels").shape[0] && is_equal(end)) ++end;
  return end - first;
}

class NativeRedraw final : public Graph {
 public:
  NativeRedraw(const engine::Plan& plan, const engine::Weights& weights, int threads)
      : engine_(plan, weights, threads) {}

  // The engine takes one image in many styles, whose content it encodes once, or many images in one style.
  TensorView run(const Inputs& inputs) override {
    const TensorView& pixels = inputs.at("pixels");
    engine::require(pixels.shape.size() == 4 && pixels.shape[3] == 3, "pixels must be [N, H, W, 3]");
    const cpu::ImageSize size{static_cast<int>(pixels.shape[2]), static_cast<int>(pixels.shape[1])};
    const Shape shape{pixels.shape[0], size.height, size.width, engine_.channels()};
    results_.resize(element_count(shape));
    for (std::int64_t first = 0; first < shape[0];) {
      const std::int64_t styles = equal_rows(inputs, {"pixels", "mask", "parts", "keep"}, first);
      const std::int64_t images = styles > 1 ? 1 : equal_rows(inputs, {"style", "keep"}, first);
      const auto floats = [&](const char* port, std::int64_t count) {
        return inputs.at(port).rows(first, count).values<float>();
      };
      const std::span sources = pixels.rows(first, images).values<std::uint8_t>();
      const std::int64_t bytes = engine_.channels() * size.area();
      const std::span results = std::span(results_).subspan(first * bytes, styles * images * bytes);
      engine::Subjects subjects;
      if (inputs.contains("mask"))
        subjects = {floats("mask", images), floats("parts", images), floats("keep", 1)[0]};
      engine_.redraw(sources, size, subjects, floats("style", styles), results);
      first += styles * images;
    }
    return {shape, Element::kUint8, results_.data()};
  }

 private:
  engine::Engine engine_;
  std::vector<std::uint8_t> results_;
};

class NativeAttributeEncoder final : public Graph {
 public:
  NativeAttributeEncoder(const engine::AttributePlan& plan, const engine::Tensors& weights)
      : encoder_(plan, weights) {}

  TensorView run(const Inputs& inputs) override {
    const TensorView &descriptions = inputs.at("description"), &noise = inputs.at("noise");
    styles_ = {};
    for (std::int64_t row = 0; row < descriptions.shape[0]; ++row) {
      styles_.append(TensorView::row(
          encoder_.run(descriptions.rows(row, 1).values<float>(), noise.rows(row, 1).values<float>())));
    }
    return styles_.view();
  }

 private:
  engine::AttributeEncoder encoder_;
  Stack styles_;
};

class NativeProgram final : public Graph {
 public:
  NativeProgram(engine::Program program, int threads) : program_(std::move(program)), workers_(threads) {}

  TensorView run(const Inputs& inputs) override try {
    engine::require(!inputs.empty(), "there is no input");
    const std::int64_t count = inputs.begin()->second.shape.at(0);
    std::vector<engine::Array> rows(count);
    cpu::for_each_image(count, std::ssize(workers_), [&](std::int64_t row, std::int64_t worker, int threads) {
      workers_[worker].threads = threads;
      std::vector<engine::Array> given;
      for (const std::string& port : program_.inputs())
        given.push_back(read(inputs, port, row, workers_[worker]));
      rows[row] = program_.run(given, workers_[worker]);
    });
    Shape shape = rows.at(0).shape;
    shape.at(0) = count;
    output_ = workers_[0].empty(shape);
    for (std::int64_t row = 0; row < count; ++row) workers_[0].copy(rows[row], output_.sliced(0, row, 1));
    return {output_.shape, Element::kFloat, output_.values};
  } catch (const std::logic_error& error) {
    fail(ZSTGAN_BAD_FILE, "The model's ONNX graph does not run on these inputs: ", error.what(), ".");
  }

 private:
  // A graph without weights takes the pixels as `picture`, from -1 to 1, and an export's takes their levels.
  static engine::Array read(const Inputs& inputs, const std::string& port, std::int64_t row,
                            engine::Arrays& arrays) {
    const bool is_signal = port == "picture" && !inputs.contains(port);
    const TensorView given = inputs.at(is_signal ? "pixels" : port).rows(row, 1);
    if (given.element == Element::kFloat) return arrays.of(given.values<float>(), given.shape);
    engine::require(given.shape.size() == 4 && given.shape[3] == 3, "pixels must be [N, H, W, 3]");
    const engine::Array planar = arrays.empty({1, 3, given.shape[1], given.shape[2]});
    to_planes(given.values<std::uint8_t>(), is_signal ? 127.5f : 1, is_signal, planar.values);
    return is_signal ? planar : planar.permuted({0, 2, 3, 1});
  }

  engine::Program program_;
  std::vector<engine::Arrays> workers_;
  engine::Array output_;
};

}  // namespace

const char* native_precision() { return cpu::pair_kernels() ? "int16" : "fp32"; }

std::unique_ptr<Graph> load_program(std::string_view onnx, const Tensors& weights, bool may_round,
                                    int threads) try {
  return with_views(weights, [&](const auto& views) {
    return std::make_unique<NativeProgram>(engine::Program({onnx, views}, may_round), threads);
  });
} catch (const engine::Unsupported&) {
  return nullptr;
} catch (const std::out_of_range&) {
  fail(ZSTGAN_BAD_FILE, "The model's ONNX graph is incomplete.");
}

std::unique_ptr<Graph> load_native(const std::string& graph, const ModelSpec& spec, const WeightReader& read,
                                   int threads) {
  if (graph == "redraw") {
    if (spec.plan.generator.empty()) {
      fail(ZSTGAN_UNAVAILABLE, "The native backend cannot run a custom generator. Use onnx or tensorrt.");
    }
    return with_views(read({"content_encoder", "generator"}), [&](const auto& weights) {
      return std::make_unique<NativeRedraw>(spec.plan, engine::Weights{weights, true}, threads);
    });
  }
  if (graph == "attribute_encoder") {
    return with_views(read({graph}), [&](const auto& weights) {
      return std::make_unique<NativeAttributeEncoder>(spec.attribute_plan, weights);
    });
  }
  return nullptr;
}

}  // namespace zstgan::runtime
