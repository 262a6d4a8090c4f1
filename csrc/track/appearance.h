// Whether a subject still looks as it did in the frame in which it was drawn. So small changes add up.
#pragma once

#include "segment/colours.h"

namespace zstgan::subjects {

// Its crop, weighted by its mask, and no finer than the frame.
Colours appearance_of(const Subject& subject, cpu::Rgb frame, int threads);

// Gives the subject the warp that makes one appearance like the other, and the box that follows from it.
// False if there is no such warp.
bool follow(Subject& subject, const Colours& before, const Colours& now);

}  // namespace zstgan::subjects
