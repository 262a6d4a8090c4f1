#pragma once

#include <cstdint>

namespace zstgan {

// The upper half of a float. Storage only: kernels widen it and compute in fp32.
enum class BFloat16 : std::uint16_t {};

}  // namespace zstgan
