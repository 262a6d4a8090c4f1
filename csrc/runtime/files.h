// Whole files, their checksums, and the tensors in them.
#pragma once

#include <filesystem>

#include "runtime/tensor.h"

namespace zstgan::runtime {

std::string read_file(const std::filesystem::path& file);

// In one step, so that a reader finds the old content or the new.
void replace_file(const std::filesystem::path& file, std::string_view content);

// In lower-case hexadecimal.
std::string sha256(std::string_view content);

// Every tensor must be fp32, fp16 or uint8. `name` is for the message if the content is damaged.
Tensors parse_safetensors(std::string_view content, std::string_view name);

}  // namespace zstgan::runtime
