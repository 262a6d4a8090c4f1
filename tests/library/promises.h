// What the programs that check zstgan.h's promises have in common.
#pragma once

#include <algorithm>
#include <iostream>
#include <random>
#include <zstgan/zstgan.hpp>

inline int broken = 0;

inline void expect(bool holds, const std::string& promise) {
  if (holds) return;
  std::cerr << "Broken: " << promise << "\n";
  ++broken;
}

template <class Call>
void expect_refusal(const std::string& cause, Call call, zstgan_status status = ZSTGAN_BAD_ARGUMENT) {
  try {
    call();
    expect(false, "a refusal with '" + cause + "'");
  } catch (const zstgan::Error& error) {
    const std::string message = error.what();
    expect(error.status() == status && message.find(cause) != std::string::npos,
           "'" + cause + "' in '" + message + "'");
  }
}

struct Noise {
  Noise(int columns, int rows, size_t padding = 0)
      : width(columns), height(rows), row_bytes(3 * columns + padding), bytes(row_bytes * rows) {
    static std::minstd_rand rng;
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(rng());
  }

  zstgan::Picture image() const { return {bytes.data(), width, height, row_bytes}; }
  zstgan::Canvas canvas() { return {bytes.data(), width, height, row_bytes}; }

  // Its padding counts too. Restoring the size can magnify a difference of one level in the networks' result.
  bool near(const Noise& other) const {
    return std::equal(bytes.begin(), bytes.end(), other.bytes.begin(),
                      [](int a, int b) { return std::abs(a - b) <= 4; });
  }

  int width, height;
  size_t row_bytes;
  std::vector<uint8_t> bytes;
};
