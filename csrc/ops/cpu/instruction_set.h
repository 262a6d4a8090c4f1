// The run-time choice among the builds of the CPU kernels.
#pragma once

#include <string>
#include <vector>

namespace zstgan::cpu {

// The builds that this CPU can run, fastest first. The last is always "portable".
std::vector<std::string> instruction_sets();

// The build in use: the fastest, unless another was selected.
std::string instruction_set();

// Applies to the whole process, from the next op on. Throws std::invalid_argument if the name is not
// one of instruction_sets().
void select_instruction_set(const std::string& name);

}  // namespace zstgan::cpu
