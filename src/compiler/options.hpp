#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "platform/target.hpp"

namespace surefoot::compiler {

using os::Target;

/// What compiling one kernel may take.
struct Limits {
  std::uint64_t memory = std::uint64_t{4} << 30;
  std::chrono::milliseconds time = std::chrono::minutes(10);
  /// After this, the kernel is compiled again as scalar code.
  std::chrono::milliseconds vector_time = std::chrono::minutes(1);
};

struct Options {
  Target target = os::host_target();
  unsigned lanes = 0;     ///< 0 to choose for each kernel; else rounded down to a power of two.
  std::string cache_dir;  ///< Empty for no cache on disk.
  /// If set, it gets the IR after each pass and at last the assembly, and no cache is read.
  std::function<void(std::string_view pass, std::string_view text)> dump;
  Limits limits;
};

}  // namespace surefoot::compiler
