// Fine detail for a new drawing that the photo shows much larger than the generator drew it.
#pragma once

#include <functional>

#include "composite/composite.h"

namespace zstgan::subjects {

// The `keep` at which detail is drawn: the lowest at which the generator sees all of the shading, and neither
// moves the parts nor grows the outline.
constexpr float kDetailKeep = 0.5f;

// The generator's result for a crop of any size, with its alpha.
using Draw = std::function<std::vector<std::uint8_t>(Subject)>;

// Over the subject's crop. It is empty if the subject is small, or keeps the photo's own detail. `result` was
// drawn at `keep`, by a model with these `rings`.
Detail draw_detail(const Subject& subject, std::span<const std::uint8_t> result, float keep,
                   std::span<const std::vector<int>> rings, const Draw& draw);

}  // namespace zstgan::subjects
