#pragma once

#include "hal/program.hpp"

namespace surefoot {

/// Whether the code that is compiled names a double type, if the compiler predefines no macro that
/// it tests. Branches that this leaves undecided do not count.
[[nodiscard]] bool names_doubles(const SourceUnit& unit);

}  // namespace surefoot
