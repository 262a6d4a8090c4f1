#include "segment/colours.h"

namespace zstgan::subjects {

using cpu::Colour;

Colours colours_of(const std::uint8_t* pixels, ImageSize size, const float* weights) {
  Colours plane(size);
  for (std::size_t at = 0; at < plane.values.size(); ++at)
    plane.values[at] = cpu::load(pixels + 3 * at) + Colour{0, 0, 0, weights ? weights[at] : 1};
  return plane;
}

Colours colours_of(cpu::Rgb photo, Square crop, int side, int threads) {
  std::vector<std::uint8_t> pixels(3 * side * side);
  cpu::crop(photo, crop, {pixels.data(), {side, side}, 3 * side}, threads);
  return colours_of(pixels.data(), {side, side});
}

cpu::Colour mean_of(const Colours& image) {
  cpu::Colour sum{};
  float weight = 1e-6f;
  for (const cpu::Colour colour : image.values) {
    sum += colour[3] * colour;
    weight += colour[3];
  }
  return sum / weight;
}

Colours halved(const Colours& plane) {
  Colours half({plane.size.width / 2, plane.size.height / 2});
  for (int y = 0; y < half.size.height; ++y) {
    const Colour *above = &plane.at(0, 2 * y), *below = &plane.at(0, 2 * y + 1);
    for (int x = 0; x < half.size.width; ++x)
      half.at(x, y) = 0.25f * (above[2 * x] + above[2 * x + 1] + below[2 * x] + below[2 * x + 1]);
  }
  return half;
}

Colours blurred(const Colours& plane) {
  constexpr int kReach = 2, kSide = 2 * kReach + 1;
  const auto [width, height] = plane.size;
  Colours means(plane.size);
  std::vector<Colour> line(width + 2 * kReach);
  for (int y = 0; y < height; ++y) {
    const Colour* rows[kSide];
    for (int j = 0; j < kSide; ++j) rows[j] = &plane.at(0, std::clamp(y + j - kReach, 0, height - 1));
    for (int x = 0; x < width; ++x)
      line[kReach + x] = rows[0][x] + rows[1][x] + rows[2][x] + rows[3][x] + rows[4][x];
    std::fill_n(line.begin(), kReach, line[kReach]);
    std::fill_n(line.rbegin(), kReach, line[kReach + width - 1]);
    for (int x = 0; x < width; ++x)
      means.at(x, y) = (line[x] + line[x + 1] + line[x + 2] + line[x + 3] + line[x + 4]) * (1.f / 25);
  }
  return means;
}

Colour bicubic(const Colours& plane, float x, float y) {
  const auto [width, height] = plane.size;
  x = std::clamp(x, 0.f, width - 1.f);
  y = std::clamp(y, 0.f, height - 1.f);
  const int left = static_cast<int>(x), top = static_cast<int>(y);
  const Colour across = catmull_rom(x - left), down = catmull_rom(y - top);
  Colour sum{};
  for (int j = 0; j < 4; ++j) {
    const Colour* row = &plane.at(0, std::clamp(top - 1 + j, 0, height - 1));
    for (int i = 0; i < 4; ++i) sum += down[j] * across[i] * row[std::clamp(left - 1 + i, 0, width - 1)];
  }
  return sum;
}

Colours warped(const Colours& square, const Warp& warp, bool is_sharp) {
  const float side = square.size.width, middle = (side - 1) / 2;
  Colours result(square.size);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const Colour place{side, x - middle, y - middle};
      const float u = x + cpu::dot(warp.across, place), v = y + cpu::dot(warp.down, place);
      result.at(x, y) = is_sharp ? bicubic(square, u, v) : bilinear(square, u, v);
    }
  }
  return result;
}

}  // namespace zstgan::subjects
