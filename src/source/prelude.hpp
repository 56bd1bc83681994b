#pragma once

#include <string>
#include <string_view>

#include "hal/device_info.hpp"
#include "hal/program.hpp"

namespace surefoot::driver {

/// The unit's text, behind directives that make the driver's macros agree with what programs are
/// told of the device, unless the unit's own -D and -U options set them: no version past 3.0, no
/// feature that Surefoot withholds, and doubles and 64-bit atomics if the device has those.
/// `extra` goes between the directives and the text, whose lines keep their numbers.
[[nodiscard]] std::string with_prelude(const SourceUnit& unit, const DeviceInfo& device,
                                       std::string_view extra = {});

}  // namespace surefoot::driver
