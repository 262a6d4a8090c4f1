// Translates a picture, or every picture in a folder, with libzstgan.
#include <cctype>
#include <iostream>
#include <set>
#include <zstgan/zstgan.hpp>

#include "picture_file.h"

namespace {

namespace fs = std::filesystem;

constexpr const char* kUsage =
    R"(usage: translate MODEL PICTURE|FOLDER OUT TARGET... [--backend B] [--device D]
  TARGET is --class NAME, --like PICTURE or --style FILE. Several are blended evenly.
  The result for a.jpg is OUT/a.jpg.png.
)";

struct Request {
  fs::path model, input, out;
  std::vector<std::pair<std::string, std::string>> targets;
  zstgan::Options options{};
};

bool parse(int count, char** words, Request& request) {
  if (count < 6 || count % 2 != 0) return false;
  request.model = words[1];
  request.input = words[2];
  request.out = words[3];
  for (int index = 4; index < count; index += 2) {
    const std::string flag = words[index];
    if (flag == "--backend") {
      request.options.backend = words[index + 1];
    } else if (flag == "--device") {
      request.options.device = words[index + 1];
    } else if (flag == "--class" || flag == "--like" || flag == "--style") {
      request.targets.emplace_back(flag, words[index + 1]);
    } else {
      return false;
    }
  }
  return !request.targets.empty();
}

zstgan::Style make_style(zstgan::Model& model, const std::string& flag, const std::string& value) {
  if (flag == "--class") return model.style_from_class(value);
  if (flag == "--style") return model.style_from_file(value);
  const Image example = read_image(value);
  return model.style_from_pictures({example.picture()});
}

// In order, and relative to `folder`. Hidden files and `out` are passed over.
std::set<fs::path> find_pictures(const fs::path& folder, const fs::path& out) {
  const std::set<std::string> suffixes{".bmp", ".jpeg", ".jpg", ".png"};
  if (fs::equivalent(folder, out)) throw std::runtime_error("OUT holds the pictures themselves.");
  std::set<fs::path> found;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    std::string suffix = entry->path().extension();
    for (char& letter : suffix) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    if (entry->path().filename().string()[0] == '.' || fs::equivalent(*entry, out)) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && suffixes.count(suffix) > 0) {
      found.insert(entry->path().lexically_relative(folder));
    }
  }
  if (found.empty()) throw std::runtime_error("There are no pictures in " + folder.string());
  return found;
}

bool run(const Request& request) {
  zstgan::Model model(request.model, request.options);
  const zstgan_model_info& info = model.info();
  std::cout << "Backend " << info.backend << ", device " << info.device << ", precision " << info.precision
            << "\n";

  std::vector<std::pair<zstgan::Style, float>> parts;
  for (const auto& [flag, value] : request.targets) parts.emplace_back(make_style(model, flag, value), 1.0f);
  const zstgan::Style style = zstgan::Style::blend(parts);

  fs::create_directories(request.out);
  const bool is_folder = fs::is_directory(request.input);
  const auto names =
      is_folder ? find_pictures(request.input, request.out) : std::set{request.input.filename()};
  size_t done = 0;
  for (const fs::path& name : names) {
    try {
      const Image photo = read_image(is_folder ? request.input / name : request.input);
      Image result(photo.width, photo.height);
      model.translate(style, {photo.picture()}, {result.canvas()});
      write_png(result, request.out / (name.string() + ".png"));
      ++done;
    } catch (const std::runtime_error& error) {
      std::cerr << "Skipped " << name.string() << ". " << error.what() << "\n";
    }
  }
  std::cout << "Translated " << done << " of " << names.size() << " into " << request.out.string() << "\n";
  return done == names.size();
}

}  // namespace

int main(int count, char** words) {
  Request request;
  if (!parse(count, words, request)) {
    std::cerr << kUsage;
    return 2;
  }
  try {
    return run(request) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "Error: " << error.what() << "\n";
    return 1;
  }
}
