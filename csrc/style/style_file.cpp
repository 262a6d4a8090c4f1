#include "style/style_file.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace zstgan::styles {

void check_style_file_size(std::uintmax_t bytes) {
  detail::require(bytes <= 1 << 20, "it is larger than 1 MB.");
}

void detail::require(bool holds, const std::string& cause) {
  if (!holds) throw std::invalid_argument(cause);
}

void detail::check_format(double version) {
  const std::string known = std::to_string(kStyleFormat);
  require(!(version > kStyleFormat), "its format_version is newer than " + known + ". Upgrade.");
  require(version == 1 || version == kStyleFormat, "format_version must be 1 or " + known + ".");
}

std::vector<float> detail::checked_vector(const std::vector<double>& values) {
  constexpr double kLargest = 1e15;  // Its square must fit a float.
  require(!values.empty(), "vector is empty.");
  require(std::ranges::all_of(values, [](double value) { return std::abs(value) < kLargest; }),
          "vector must hold numbers between -1e15 and 1e15.");
  return {values.begin(), values.end()};
}

double detail::checked_keep(double keep) {
  require(0 <= keep && keep <= 1, "keep must be from 0 to 1.");
  return keep;
}

}  // namespace zstgan::styles
