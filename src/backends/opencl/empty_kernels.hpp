#pragma once

#include <string>
#include <string_view>

// Asked for the names of parameters, NVIDIA's compiler writes assembly for a kernel that has none
// which its assembler rejects.
namespace surefoot::driver {

/// Whether a build's log shows that fault.
[[nodiscard]] bool is_empty_kernel_fault(std::string_view log);

/// The name of the `int` parameter that `with_spare_parameters` adds.
inline constexpr std::string_view spare_parameter = "surefoot_spare";

/// `source` for a second try: with a parameter for each kernel that plainly has none. A kernel
/// that is also called then fails to build.
[[nodiscard]] std::string with_spare_parameters(std::string_view source);

}  // namespace surefoot::driver
