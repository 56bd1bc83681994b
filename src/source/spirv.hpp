#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "support/error.hpp"

// What the host needs to know of a SPIR-V module. These functions are safe on any bytes: they read
// up to the first instruction whose length is wrong.
namespace surefoot::spirv {

inline constexpr std::size_t largest_module = std::size_t{64} << 20;

/// Whether the bytes are whole words that start with a header, in the host's byte order.
[[nodiscard]] bool is_module(std::string_view bytes);

/// Fails with CL_BUILD_PROGRAM_FAILURE unless it is a module within the limit on size, whose
/// instructions fill it and end with a whole function, if it has any. No compiler sees others.
Result<void> check_layout(std::string_view module);

/// The size in bytes of each specialisation constant, by its id. A boolean has one.
[[nodiscard]] std::map<std::uint32_t, std::size_t> constant_sizes(std::string_view module);

/// The bits of specialisation constants, by id.
using ConstantValues = std::map<std::uint32_t, std::uint64_t>;

/// The module with these values as its constants' defaults, so that it means the same wherever it
/// is built.
[[nodiscard]] std::string specialised(std::string module, const ConstantValues& values);

[[nodiscard]] bool declares_capability(std::string_view module, std::uint32_t capability);
[[nodiscard]] bool may_print(std::string_view module);
/// Whether it has variables in global memory.
[[nodiscard]] bool has_variables(std::string_view module);

}  // namespace surefoot::spirv
