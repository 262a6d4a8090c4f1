// Finds a bird's eye and bill, which are too small to be parts. Each is taken out of `redrawn`.
#pragma once

#include "composite/cells.h"

namespace zstgan::subjects {

// For each cell, how far it lies beyond the subject's morphological opening by a disc. It is negative within.
Plane<float> protrusion(const Cells& cells, float radius);

// The disc in the kept parts that is most evenly darker than its rim: an eye, or its pupil and iris.
void spare_eye(const Cells& cells, const Plane<float>& kept, Plane<float>& redrawn);

// What juts furthest out of the face, back to where its colours give way to the head's.
void spare_bill(const Cells& cells, const Plane<float>& face, Plane<float>& redrawn);

}  // namespace zstgan::subjects
