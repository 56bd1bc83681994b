#pragma once

#include <string>

#include "backend/program.hpp"

namespace surefoot::driver {

/// The unit's text, behind directives that give `__OPENCL_VERSION__`, `__IMAGE_SUPPORT__` and
/// `cl_khr_fp16` the meaning that they have on the engine, under the unit's own -D and -U options.
/// Its lines keep their numbers.
[[nodiscard]] std::string with_prelude(const SourceUnit& unit);

}  // namespace surefoot::driver
