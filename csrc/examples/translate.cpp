// Translates an image, or every image in a folder, with libzstgan.
#include <cctype>
#include <iostream>
#include <set>
#include <sstream>
#include <zstgan/zstgan.hpp>

#include "image_file.h"

namespace {

namespace fs = std::filesystem;

constexpr const char* kUsage =
    R"(usage: translate MODEL IMAGE|FOLDER OUT TARGET... [WHERE] [--keep K] [--strength S] [--save-masks]
                 [--backend B] [--device D]
  TARGET is --class NAME, --text SENTENCE, --like IMAGE or --style FILE. Several are blended evenly.
  WHERE is --box X,Y,W,H (repeatable), --mask FILE or --whole. Without it, the subjects are found.
  The result for a.jpg is OUT/a.jpg.png, and its mask OUT/a.jpg.mask.png.
)";

struct Request {
  fs::path model, input, out;
  std::vector<std::pair<std::string, std::string>> targets;
  zstgan::Options options{};
  zstgan::Where where;
  fs::path mask;
  std::optional<float> keep;
  float strength = 1;
  bool save_masks = false;
};

// Whether `text` is these numbers, with commas between them.
template <class... Numbers>
bool read_numbers(const std::string& text, Numbers&... numbers) {
  std::istringstream stream(text + ",");
  return ((stream >> numbers && stream.get() == ',') && ...) && stream.peek() == EOF;
}

bool parse_option(const std::string& flag, const char* value, Request& request) {
  if (flag == "--backend") {
    request.options.backend = value;
  } else if (flag == "--device") {
    request.options.device = value;
  } else if (flag == "--class" || flag == "--text" || flag == "--like" || flag == "--style") {
    request.targets.emplace_back(flag, value);
  } else if (flag == "--mask") {
    request.mask = value;
  } else if (flag == "--box") {
    zstgan::Box& box = request.where.boxes.emplace_back();
    return read_numbers(value, box.x, box.y, box.width, box.height);
  } else if (flag == "--strength") {
    return read_numbers(value, request.strength);
  } else {
    return flag == "--keep" && read_numbers(value, request.keep.emplace());
  }
  return true;
}

bool parse(int count, char** words, Request& request) {
  if (count < 6) return false;
  request.model = words[1];
  request.input = words[2];
  request.out = words[3];
  for (int index = 4; index < count; ++index) {
    const std::string flag = words[index];
    if (flag == "--whole") {
      request.where.whole = true;
    } else if (flag == "--save-masks") {
      request.save_masks = true;
    } else if (++index == count || !parse_option(flag, words[index], request)) {
      return false;
    }
  }
  return !request.targets.empty();
}

zstgan::Style make_style(zstgan::Model& model, const std::string& flag, const std::string& value) {
  if (flag == "--class") return model.style_from_class(value);
  if (flag == "--text") return model.style_from_text(value);
  if (flag == "--style") return model.style_from_file(value);
  const Image example = read_image(value);
  return model.style_from_pictures({example.image()});
}

// In order, and relative to `folder`. Hidden files and `out` are passed over.
std::set<fs::path> find_images(const fs::path& folder, const fs::path& out) {
  const std::set<std::string> suffixes{".bmp", ".jpeg", ".jpg", ".png"};
  if (fs::equivalent(folder, out)) throw std::runtime_error("OUT holds the images themselves.");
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
  if (found.empty()) throw std::runtime_error("There are no images in " + folder.string());
  return found;
}

void translate(zstgan::Model& model, const zstgan::Style& style, const Image& photo, const Request& request,
               const std::string& stem) {
  Image result(photo.width, photo.height);
  const bool needs_subjects =
      !request.where.boxes.empty() || !request.mask.empty() || request.keep || request.save_masks;
  if (!model.info().finds_subjects && !needs_subjects) {
    model.translate(style, {photo.image()}, {result.canvas()});
    return write_png(result, stem + ".png");
  }

  zstgan::Where where = request.where;
  Image mask = request.mask.empty() ? Image(photo.width, photo.height, 1) : read_image(request.mask, 1);
  if (!request.mask.empty()) where.mask = mask.mask();
  const zstgan::Subjects subjects = model.find(photo.image(), where);
  model.translate_subjects(style, photo.image(), subjects, result.canvas(), request.keep);
  write_png(result, stem + ".png");
  if (!request.save_masks) return;
  model.draw_mask(photo.image(), subjects, mask.mask_canvas());
  write_png(mask, stem + ".mask.png");
}

bool run(const Request& request) {
  zstgan::Model model(request.model, request.options);
  const zstgan_model_info& info = model.info();
  std::cout << "Backend " << info.backend << ", device " << info.device << ", precision " << info.precision
            << "\n";

  std::vector<std::pair<zstgan::Style, float>> parts;
  for (const auto& [flag, value] : request.targets) {
    const std::string summary = parts.emplace_back(make_style(model, flag, value), 1.0f).first.summary();
    if (!summary.empty()) std::cout << summary << "\n";
  }
  const zstgan::Style style = zstgan::Style::blend(parts).with_strength(request.strength);

  fs::create_directories(request.out);
  const bool is_folder = fs::is_directory(request.input);
  const auto names = is_folder ? find_images(request.input, request.out) : std::set{request.input.filename()};
  size_t done = 0;
  for (const fs::path& name : names) {
    try {
      translate(model, style, read_image(is_folder ? request.input / name : request.input), request,
                request.out / name);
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
