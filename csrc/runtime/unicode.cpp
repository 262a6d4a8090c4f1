#include "runtime/unicode.h"

#ifdef ZSTGAN_ICU
#include "runtime/icu.h"
#endif

namespace zstgan::runtime {

std::string fold(const std::string& text) {
  std::string folded;
#ifdef ZSTGAN_ICU
  normalised(icu::UnicodeString::fromUTF8(text), icu::Normalizer2::getNFKCInstance)
      .foldCase()
      .toUTF8String(folded);
#else
  for (const char byte : text)
    folded += 'A' <= byte && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
#endif
  return folded;
}

}  // namespace zstgan::runtime
