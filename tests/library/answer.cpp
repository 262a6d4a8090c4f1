// answer MODEL BACKEND < REQUESTS: answers test_conformance.py's requests, each of which ends in a zero byte.
//
//   style TARGET | keep TARGET | save FILE LABEL TARGET | find IMAGE
//   TARGET is class NAME, text SENTENCE, both NAME SENTENCE, file FILE, description N VALUE...,
//   like N IMAGE..., or blend N (WEIGHT TARGET)...
//   With a seed it is sample SEED SENTENCE, noisy SEED N VALUE..., or vary SEED TARGET.
//   An IMAGE is WIDTH HEIGHT FILE, with raw RGB in the file.
//
// An answer is a status, then numbers or the cause of the failure, then a zero byte.
#include <deque>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <zstgan/zstgan.hpp>

namespace {

class Request {
 public:
  Request(zstgan::Model& model, const std::string& words) : model_(model), words_(words) {}

  std::vector<float> answer() {
    const std::string verb = text();
    if (verb == "style") return target().values();
    if (verb == "keep") return {target().keep()};
    if (verb == "save") {
      const std::string file = text(), label = text();
      target().save(file, label);
      return {};
    }
    std::vector<float> found;
    for (const auto& [box, confidence] : model_.find(image()).list()) {
      found.insert(found.end(), {1.f * box.x, 1.f * box.y, 1.f * box.width, 1.f * box.height, confidence});
    }
    return found;
  }

 private:
  std::string text() {
    std::string word;
    words_ >> std::quoted(word);
    return word;
  }

  float number() { return std::stof(text()); }

  template <class Read>
  auto list(Read read) {
    std::vector<decltype(read())> items;
    for (int left = std::stoi(text()); left > 0; --left) items.push_back(read());
    return items;
  }

  zstgan::Picture image() {
    const int width = std::stoi(text()), height = std::stoi(text());
    std::vector<uint8_t>& pixels = images_.emplace_back(3 * width * height);
    std::ifstream(text(), std::ios::binary).read(reinterpret_cast<char*>(pixels.data()), pixels.size());
    return {pixels.data(), width, height, 0};
  }

  zstgan::Style target() {
    const std::string kind = text();
    if (kind == "class") return model_.style_from_class(text());
    if (kind == "text") return model_.style_from_text(text());
    if (kind == "both") {
      const std::string name = text();
      return model_.style_from_class_and_text(name, text());
    }
    if (kind == "sample" || kind == "noisy" || kind == "vary") {
      const uint64_t seed = std::stoull(text());
      if (kind == "sample") return model_.style_from_text(text(), seed);
      if (kind == "vary") return model_.vary(target(), seed);
      return model_.style_from_description(list([&] { return number(); }), seed);
    }
    if (kind == "file") return model_.style_from_file(text());
    if (kind == "description") return model_.style_from_description(list([&] { return number(); }));
    if (kind == "like") return model_.style_from_pictures(list([&] { return image(); }));
    return zstgan::Style::blend(list([&] {
      const float weight = number();
      return std::pair(target(), weight);
    }));
  }

  zstgan::Model& model_;
  std::istringstream words_;
  std::deque<std::vector<uint8_t>> images_;
};

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  zstgan::Options options{};
  options.backend = words[2];
  zstgan::Model model(words[1], options);
  std::cout << std::setprecision(9);
  for (std::string request; std::getline(std::cin, request, '\0'); std::cout << '\0') {
    try {
      const std::vector<float> numbers = Request(model, request).answer();
      std::cout << ZSTGAN_OK;
      for (const float number : numbers) std::cout << ' ' << number;
    } catch (const zstgan::Error& error) {
      std::cout << error.status() << ' ' << error.what();
    }
  }
}
