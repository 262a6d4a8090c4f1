// The content encoder and the generator on the CPU, from 8-bit pixels to 8-bit pixels.
//
// One thread calls an engine at a time. An image's result depends neither on the thread count nor on the
// rest of the batch. Nothing is allocated for work of a shape that the engine has done before. A plan,
// weights or images that do not fit throw std::invalid_argument.
#pragma once

#include "engine/network.h"
#include "ops/cpu/image/framing.h"
#include "ops/cpu/inference/sketch.h"

namespace zstgan::engine {

// What a sketched plan takes beside the images, and no other plan does.
struct Subjects {
  std::span<const float> masks{};  // [N, H, W]
  std::span<const float> parts{};  // [N, parts, H / 8, W / 8]
  float keep = 1;
};

class Engine {
 public:
  Engine(const Plan& plan, const Weights& weights, int threads);

  // Of a result: the colours, and then the alpha if the plan may grow a subject's outline.
  int channels() const { return 3 + (plan_.sketched && plan_.masked); }

  // `images` is [N, H, W, 3], `styles` [K, style size] and `results` [K, N, H, W, channels]. The content of
  // each image is encoded once.
  void redraw(std::span<const std::uint8_t> images, cpu::ImageSize size, const Subjects& subjects,
              std::span<const float> styles, std::span<std::uint8_t> results);

 private:
  struct Worker {
    Workspace workspace;
    cpu::Buffer signal;
    cpu::Sketcher sketcher;
    std::array<cpu::Buffer, 2> codes;
  };

  // What the networks are given of one image.
  struct Source {
    cpu::FeatureMap input;
    SubjectInputs subject{};
    const float* cover = nullptr;
    const float* nearness = nullptr;
    float keep = 1;
  };

  Source source_of(cpu::Rgb image, const Subjects& subjects, std::int64_t n, Worker& worker) const;
  std::span<float> code_of(std::span<const float> style, float keep, Worker& worker) const;
  void paint(const cpu::FeatureMap& logits, cpu::Rgb image, const Source& source, std::uint8_t* result,
             int threads) const;

  Plan plan_;
  Network content_encoder_;
  Network generator_;
  std::vector<Linear> mapping_;
  std::vector<float> keep_projection_;
  std::vector<float> logit_gains_;
  std::vector<Worker> workers_;  // one for each thread
};

}  // namespace zstgan::engine
