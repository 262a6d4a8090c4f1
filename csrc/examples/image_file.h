// Picture files to pixels and back.
#pragma once

#include <filesystem>
#include <vector>
#include <zstgan/zstgan.hpp>

struct Image {
  // Three channels are RGB, and one is a mask.
  Image(int columns, int rows, int depth = 3)
      : width(columns), height(rows), channels(depth), bytes(size_t{1} * depth * columns * rows) {}

  zstgan::Picture image() const { return {bytes.data(), width, height, 0}; }
  zstgan::Canvas canvas() { return {bytes.data(), width, height, 0}; }
  zstgan::Mask mask() const { return {bytes.data(), width, height, 0}; }
  zstgan::MaskCanvas mask_canvas() { return {bytes.data(), width, height, 0}; }

  int width;
  int height;
  int channels;
  std::vector<uint8_t> bytes;
};

// JPEG, PNG or BMP, turned upright.
Image read_image(const std::filesystem::path& file, int channels = 3);

void write_png(const Image& image, const std::filesystem::path& file);
