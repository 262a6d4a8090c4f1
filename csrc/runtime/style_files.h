// Style files on disk. styles/style_file.h says what they hold.
#pragma once

#include <filesystem>

#include "style/style_file.h"

namespace zstgan::runtime {

styles::StyleFile read_style_file(const std::filesystem::path& file);

// An older file is replaced in one step.
void write_style_file(const std::filesystem::path& file, const styles::StyleFile& style);

}  // namespace zstgan::runtime
