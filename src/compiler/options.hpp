#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace surefoot::compiler {

/// The levels of the x86-64 psABI: SSE2, SSE4.2, AVX2 with FMA, and AVX-512.
enum class Level { v1, v2, v3, v4 };

/// By the processor's feature bits.
[[nodiscard]] Level host_level();

constexpr unsigned register_bytes(Level level) {
  return level == Level::v4 ? 64 : level == Level::v3 ? 32 : 16;
}

struct Options {
  Level level = host_level();
  unsigned lanes = 0;     ///< 0 to choose for each kernel; else rounded down to a power of two.
  std::string cache_dir;  ///< Empty for no cache on disk.
  /// If set, it gets the IR after each pass and at last the assembly, and no cache is read.
  std::function<void(std::string_view pass, std::string_view text)> dump;
};

}  // namespace surefoot::compiler
