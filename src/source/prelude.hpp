#pragma once

#include <string>
#include <string_view>

#include "hal/features.hpp"
#include "hal/program.hpp"

namespace surefoot::driver {

/// The unit's text, behind directives that give `__OPENCL_VERSION__` and the macros of the features
/// that Surefoot does not support the meaning that they have on the engine, under the unit's own -D
/// and -U options. The macros for doubles and 64-bit atomics are defined if the device has those.
/// `extra` goes between the directives and the text, whose lines keep their numbers.
[[nodiscard]] std::string with_prelude(const SourceUnit& unit, Features features,
                                       std::string_view extra = {});

}  // namespace surefoot::driver
