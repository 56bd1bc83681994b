#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"

namespace surefoot::compiler {

/// Clang's arguments for the options of clBuildProgram or clCompileProgram. Options that belong to
/// one vendor's compiler are dropped; any other that OpenCL does not define is an error.
Result<std::vector<std::string>> clang_arguments(std::string_view options);

[[nodiscard]] bool lets_denormals_flush(std::string_view options);

/// Checks the options of clLinkProgram.
Result<void> check_link_options(std::string_view options);

}  // namespace surefoot::compiler
