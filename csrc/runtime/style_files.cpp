#include "runtime/style_files.h"

#include "runtime/failure.h"
#include "runtime/json.h"

namespace zstgan::runtime {

styles::StyleFile read_style_file(const std::filesystem::path& file) try {
  std::error_code unreadable;  // Reading it says why.
  const std::uintmax_t size = std::filesystem::file_size(file, unreadable);
  if (!unreadable) styles::check_style_file_size(size);
  return styles::read_style_record(read_json(file));
} catch (const std::invalid_argument& problem) {
  fail(ZSTGAN_BAD_FILE, file.string(),
       " is not a style file, as `zstgan-cli style` writes them: ", problem.what());
}

void write_style_file(const std::filesystem::path& file, const styles::StyleFile& style) try {
  const auto record = styles::style_record<nlohmann::json>(style);
  replace_file(file, record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
} catch (const std::invalid_argument& problem) {
  fail(ZSTGAN_BAD_ARGUMENT, "That style cannot be saved: ", problem.what());
}

}  // namespace zstgan::runtime
