// Where to cut a photo, so that the networks see a subject as training showed them.
#pragma once

#include "segment/regions.h"

namespace zstgan::subjects {

// The box times `margin`, moved inside the photo. The margin gives way to the photo's short side, so the
// crop overhangs only if the box itself is longer than that.
Square crop_around(Box box, ImageSize photo, double margin);

// The crop around a region of `grid`. One that sprawls, as a bed of flowers does, gets several that
// overlap, with sides of `size` or more.
std::vector<Square> crops_over(const Region& region, const Grid& grid, ImageSize photo, double margin,
                               int size);

}  // namespace zstgan::subjects
