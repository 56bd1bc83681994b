#pragma once

#include "hal/program.hpp"

namespace surefoot {

/// Whether any kernel of the program may make 16-bit floats, on any device and in any branch: the
/// text or the options name a half type or a store of halves, or an #include is left.
[[nodiscard]] bool may_make_halves(const ProgramSource& source);

}  // namespace surefoot
