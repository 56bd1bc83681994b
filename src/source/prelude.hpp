#pragma once

#include <string>

#include "hal/device_info.hpp"
#include "hal/program.hpp"

namespace surefoot::driver {

/// The unit's text, behind directives that give `__OPENCL_VERSION__`, `__IMAGE_SUPPORT__` and
/// `cl_khr_fp16` the meaning that they have on the engine, under the unit's own -D and -U options.
/// The macros for doubles and 64-bit atomics are defined if the device claims those. Its
/// lines keep their numbers.
[[nodiscard]] std::string with_prelude(const SourceUnit& unit, const DeviceInfo& device);

}  // namespace surefoot::driver
