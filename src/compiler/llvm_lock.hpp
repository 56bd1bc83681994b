#pragma once

#include <mutex>

namespace surefoot::compiler {

/// One thread at a time parses, analyses or compiles. Clang runs in a forked child, which must not
/// inherit a lock of LLVM's that is held, and LLVM's crash recovery is process-wide.
[[nodiscard]] inline std::unique_lock<std::mutex> lock_llvm() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

}  // namespace surefoot::compiler
