// What stays of a subject when it is redrawn: eyes, a bill, legs, a flower's centre, and parts not asked for.
#pragma once

#include "composite/cells.h"
#include "composite/composite.h"

namespace zstgan::subjects {

// For each cell, how far it belongs to one of these parts.
Plane<float> shares_of_parts(const Subject& subject, const Cells& cells, std::span<const int> parts);

// For each cell, how much of it is redrawn. `kept` are the shares of the kept parts.
Plane<float> redrawn_shares(const Subject& subject, const Cells& cells, const Compositing& settings,
                            const Plane<float>& kept);

}  // namespace zstgan::subjects
