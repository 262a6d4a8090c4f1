// Reads a JSON file.
#pragma once

#include <nlohmann/json.hpp>

#include "runtime/failure.h"
#include "runtime/files.h"

namespace zstgan::runtime {

// What is not JSON throws std::invalid_argument. The parser's own messages quote the file, which may be
// binary.
inline nlohmann::json read_json(const std::filesystem::path& file) try {
  return nlohmann::json::parse(read_file(file));
} catch (const nlohmann::json::parse_error& error) {
  throw std::invalid_argument(join("it is not JSON from byte ", error.byte, " on."));
} catch (const nlohmann::json::out_of_range&) {
  throw std::invalid_argument("it holds a number that is too large.");
}

}  // namespace zstgan::runtime
