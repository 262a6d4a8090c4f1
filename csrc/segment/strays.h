// Removes what was marked only for lying beside real subjects, such as a sleeve or wrapping paper.
#pragma once

#include "segment/subject.h"

namespace zstgan::subjects {

void drop_strays(std::vector<Subject>& subjects, float least_confidence);

}  // namespace zstgan::subjects
