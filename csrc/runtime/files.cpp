#include "runtime/files.h"

#include <openssl/sha.h>

#include <array>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <random>

#include "runtime/failure.h"

namespace zstgan::runtime {

namespace {

// IEEE binary16. Not every compiler has a type for it.
float widened(std::uint16_t half) {
  const int exponent = half >> 10 & 31, fraction = half & 1023;
  const float magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                          : exponent == 0 ? std::ldexp(static_cast<float>(fraction), -24)
                                          : std::ldexp(static_cast<float>(1024 + fraction), exponent - 25);
  return half >> 15 ? -magnitude : magnitude;
}

}  // namespace

std::string read_file(const std::filesystem::path& file) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (error) fail(ZSTGAN_BAD_FILE, "Cannot read ", file.string(), ": ", error.message(), ".");
  std::string content(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(content.data(), std::ssize(content))) {
    fail(ZSTGAN_BAD_FILE, "Cannot read ", file.string(), ": ", std::generic_category().message(errno), ".");
  }
  return content;
}

void replace_file(const std::filesystem::path& file, std::string_view content) {
  const std::filesystem::path scratch = file.parent_path() / join(".", std::random_device()(), ".partial");
  std::ofstream stream(scratch, std::ios::binary);
  stream << content;
  stream.close();
  std::error_code error(stream ? 0 : errno, std::generic_category()), ignored;
  if (stream) std::filesystem::rename(scratch, file, error);
  if (stream && !error) return;
  std::filesystem::remove(scratch, ignored);
  fail(ZSTGAN_BAD_FILE, "Cannot write ", file.string(), ": ", error.message(), ".");
}

std::string sha256(std::string_view content) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(content.data()), content.size(), digest.data());
  std::ostringstream text;
  for (const int byte : digest) text << std::hex << std::setw(2) << std::setfill('0') << byte;
  return text.str();
}

// The layout: the header's length as 8 little-endian bytes, a JSON header, then the values.
Tensors parse_safetensors(std::string_view content, std::string_view name) try {
  std::uint64_t header_size = 0;
  content.copy(reinterpret_cast<char*>(&header_size), sizeof header_size);
  content = content.substr(sizeof header_size);
  const std::string_view values = content.substr(header_size);
  nlohmann::json header = nlohmann::json::parse(content.substr(0, header_size));
  header.erase("__metadata__");

  Tensors tensors;
  for (const auto& [key, entry] : header.items()) {
    const auto [begin, end] = entry.at("data_offsets").get<std::pair<std::size_t, std::size_t>>();
    const std::string_view bytes = values.substr(begin, end - begin);
    Tensor& tensor = tensors[key];
    entry.at("shape").get_to(tensor.shape);
    tensor.stored_as_bytes = entry.at("dtype") == "U8";
    const std::size_t count = element_count(tensor.shape);
    if (tensor.stored_as_bytes && bytes.size() == count) {
      const auto* levels = reinterpret_cast<const std::uint8_t*>(bytes.data());
      tensor.values.assign(levels, levels + count);
    } else if (entry.at("dtype") == "F32" && bytes.size() / sizeof(float) == count) {
      tensor.values.resize(count);
      bytes.copy(reinterpret_cast<char*>(tensor.values.data()), count * sizeof(float));
    } else if (entry.at("dtype") == "F16" && bytes.size() / 2 == count) {
      std::vector<std::uint16_t> halves(count);
      bytes.copy(reinterpret_cast<char*>(halves.data()), 2 * count);
      std::ranges::transform(halves, std::back_inserter(tensor.values), widened);
    } else {
      throw std::length_error(key + " is not fp32, fp16 or uint8 of its stated shape");
    }
  }
  return tensors;
} catch (const std::exception& error) {
  fail(ZSTGAN_BAD_FILE, name, " is damaged: ", error.what());
}

}  // namespace zstgan::runtime
