#include "image_file.h"

#include <libexif/exif-data.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <fstream>

namespace {

// From 1 to 8, as EXIF numbers them; 1 is upright.
int orientation_of(const std::filesystem::path& file) {
  const std::shared_ptr<ExifData> exif(exif_data_new_from_file(file.c_str()), exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (!entry || entry->size < sizeof(ExifShort)) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

}  // namespace

Image read_image(const std::filesystem::path& file, int channels) {
  int width = 0, height = 0;
  const std::shared_ptr<stbi_uc> stored(stbi_load(file.c_str(), &width, &height, nullptr, channels),
                                        stbi_image_free);
  if (!stored) throw std::runtime_error("Cannot read " + file.string() + ": " + stbi_failure_reason());

  const int orientation = orientation_of(file);
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image image(transposed ? height : width, transposed ? width : height, channels);
  auto next = image.bytes.begin();
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      size_t column = transposed ? y : x, row = transposed ? x : y;
      if (from_right) column = width - 1 - column;
      if (from_bottom) row = height - 1 - row;
      next = std::copy_n(stored.get() + channels * (row * width + column), channels, next);
    }
  }
  return image;
}

void write_png(const Image& image, const std::filesystem::path& file) {
  std::filesystem::create_directories(file.parent_path());
  std::ofstream stream(file, std::ios::binary);
  const auto append = [](void* to, void* bytes, int count) {
    static_cast<std::ofstream*>(to)->write(static_cast<char*>(bytes), count);
  };
  if (!stbi_write_png_to_func(append, &stream, image.width, image.height, image.channels, image.bytes.data(),
                              0) ||
      !stream.flush()) {
    throw std::runtime_error("Cannot write " + file.string());
  }
}
