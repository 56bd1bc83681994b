#pragma once

#include <mutex>

namespace surefoot::compiler {

/// One thread at a time uses LLVM in this process. A compiler process is forked, and must not
/// inherit a lock of LLVM's that is held.
[[nodiscard]] inline std::unique_lock<std::recursive_mutex> lock_llvm() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

}  // namespace surefoot::compiler
