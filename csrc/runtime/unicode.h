// The Unicode that looking up a class needs.
#pragma once

#include <string>

namespace zstgan::runtime {

// A styles::Fold. A build without ICU folds only ASCII.
std::string fold(const std::string& text);

}  // namespace zstgan::runtime
