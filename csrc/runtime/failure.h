// How the inside of the library fails. The C interface turns this into a status and a message.
#pragma once

#include <zstgan/zstgan.h>

#include <sstream>
#include <stdexcept>
#include <string>

namespace zstgan::runtime {

struct Failure : std::runtime_error {
  Failure(zstgan_status failed, const std::string& cause) : std::runtime_error(cause), status(failed) {}
  zstgan_status status;
};

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn]] void fail(zstgan_status status, const Parts&... cause) {
  throw Failure(status, join(cause...));
}

}  // namespace zstgan::runtime
