// Picture files to pixels and back.
#pragma once

#include <filesystem>
#include <vector>
#include <zstgan/zstgan.hpp>

struct Image {
  Image(int columns, int rows) : width(columns), height(rows), rgb(size_t{3} * columns * rows) {}

  zstgan::Picture picture() const { return {rgb.data(), width, height, 0}; }
  zstgan::Canvas canvas() { return {rgb.data(), width, height, 0}; }

  int width;
  int height;
  std::vector<uint8_t> rgb;
};

// JPEG, PNG or BMP, turned upright.
Image read_image(const std::filesystem::path& file);

void write_png(const Image& image, const std::filesystem::path& file);
