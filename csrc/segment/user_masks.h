// The subjects that a user's mask marks.
#pragma once

#include "segment/look.h"

namespace zstgan::subjects {

// All that is white is in some subject, however small. Past `most` of them, the smallest are taken as one.
std::vector<Subject> subjects_under(cpu::Grey mask, cpu::Rgb photo, const Segmenter& segmenter,
                                    std::size_t most, int threads);

}  // namespace zstgan::subjects
