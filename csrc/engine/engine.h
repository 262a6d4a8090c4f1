// The content encoder and the generator on the CPU, from 8-bit pixels to 8-bit pixels.
//
// One thread calls an engine at a time. A picture's result depends neither on the thread count nor on the
// rest of the batch. Nothing is allocated for work of a shape that the engine has done before. A plan,
// weights or pictures that do not fit throw std::invalid_argument.
#pragma once

#include "engine/network.h"
#include "ops/cpu/framing.h"

namespace zstgan::engine {

class Engine {
 public:
  Engine(const Plan& plan, const Tensors& tensors, int threads);

  // `pictures` is [N, H, W, 3], `styles` [K, style size] and `results` [K, N, H, W, 3]. The content of each
  // picture is encoded once.
  void redraw(std::span<const std::uint8_t> pictures, cpu::PictureSize size, std::span<const float> styles,
              std::span<std::uint8_t> results);

 private:
  struct Worker {
    Workspace workspace;
    cpu::Buffer signal;
    std::array<cpu::Buffer, 2> codes;
    std::exception_ptr failure;
  };

  cpu::FeatureMap encode(cpu::Rgb picture, Worker& worker, int threads) const;
  std::span<float> code_of(std::span<const float> style, Worker& worker) const;
  void paint(const cpu::FeatureMap& logits, cpu::Rgb source, std::uint8_t* result, int threads) const;

  Plan plan_;
  Network content_encoder_;
  Network generator_;
  std::vector<Linear> mapping_;
  std::vector<float> logit_gains_;
  std::vector<Worker> workers_;  // one for each thread
};

}  // namespace zstgan::engine
