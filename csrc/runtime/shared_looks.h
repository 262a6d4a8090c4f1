// Lets the searches of several photos share the segmenter's batches.
#pragma once

#include "segment/look.h"

namespace zstgan::runtime {

using Look = decltype(subjects::Segmenter::run);

// Calls search(index, its own look) for each index below `count`, each on a thread, of which `cores` work at
// a time. Whenever all of them wait for a look, the calling thread runs `look` once for each size of image.
// A look that fails throws in its searches. When all have ended, the failure with the lowest index is thrown.
void share_looks(std::size_t count, int cores, const Look& look,
                 const std::function<void(std::size_t, const Look&)>& search);

}  // namespace zstgan::runtime
