#pragma once

#include "hal/program.hpp"

namespace surefoot {

/// Whether any kernel of the program may call printf, on any device and in any branch. It errs only
/// towards "may": the word is in the text or the options, ## could spell it, or an #include is
/// left.
[[nodiscard]] bool may_print(const ProgramSource& source);

}  // namespace surefoot
