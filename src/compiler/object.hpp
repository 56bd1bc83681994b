#pragma once

#include <string>

#include "compiler/abi.hpp"

namespace surefoot::compiler {

inline constexpr const char* entry_name = "sf.entry";

/// A compiled kernel that is not loaded yet.
struct ObjectCode {
  CodeInfo shape;
  std::string summary;
  std::string elf;  ///< Defines `entry_name`.
};

}  // namespace surefoot::compiler
