// The subjects that a user's mask marks.
#pragma once

#include "segment/segmenter.h"

namespace zstgan::subjects {

// All that is white is in some subject, however small. A region that holds several instances is divided
// between them.
std::vector<Subject> subjects_under(std::span<const cpu::Grey> masks, cpu::Rgb photo,
                                    const Segmenter& segmenter, int threads);

}  // namespace zstgan::subjects
