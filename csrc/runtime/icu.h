// ICU's normal forms, with its error codes as failures.
#pragma once

#include <unicode/normalizer2.h>
#include <unicode/unistr.h>

#include "runtime/failure.h"

namespace zstgan::runtime {

inline icu::UnicodeString normalised(const icu::UnicodeString& text,
                                     const icu::Normalizer2* (*form)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normaliser = form(status);
  icu::UnicodeString result;
  if (U_SUCCESS(status)) normaliser->normalize(text, result, status);
  if (U_FAILURE(status)) fail(ZSTGAN_FAILED, "ICU failed: ", u_errorName(status), ".");
  return result;
}

}  // namespace zstgan::runtime
