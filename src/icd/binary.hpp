#pragma once

#include <CL/cl.h>

#include <memory>
#include <span>

#include "hal/device_info.hpp"
#include "hal/program.hpp"
#include "support/error.hpp"

namespace surefoot::icd {

/// What a program binary holds. It is source or SPIR-V, so it loads on any device. docs/opencl.md
/// gives the format.
struct Binary {
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  std::shared_ptr<const ProgramSource> source;  ///< Null if there is no type.
};

/// Empty for a binary with no type.
[[nodiscard]] Bytes encode_binary(const Binary& binary);

/// Anything but a whole binary of a known version of the format is CL_INVALID_BINARY.
Result<Binary> decode_binary(std::span<const std::byte> bytes);

}  // namespace surefoot::icd
