#pragma once

#include "backend/program.hpp"

namespace surefoot::driver {

/// Whether a unit names printf outside its comments and literals, or includes a file whose name
/// only the preprocessor can tell. A wrong yes costs speed only.
[[nodiscard]] bool may_print(const SourceUnit& unit);

}  // namespace surefoot::driver
