#pragma once

#include "hal/program.hpp"

namespace surefoot {

/// False only if the program can have no program-scope variables that change.
[[nodiscard]] bool may_have_variables(const ProgramSource& source);

}  // namespace surefoot
