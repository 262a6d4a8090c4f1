// Hides the seams between recoloured subjects.
#pragma once

#include "composite/layer.h"

namespace zstgan::subjects {

// One bloom can be taken for several subjects, and each gets the new colour in a tone of its own. Where the
// photo has no edge between this layer's subject and one that is `painted` already, the layer's colours move
// to meet that one's. `source` and `painted` are the crop in the layer's cells.
void level_seams(Layer& layer, const Colours& masks, const Colours& source, const Colours& painted,
                 float opacity);

}  // namespace zstgan::subjects
