#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "platform/target.hpp"
#include "support/error.hpp"

namespace llvm {
class Module;
}

// The built-in functions of OpenCL C, but for the work-item functions and `barrier`, which belong
// to the passes that form work-groups. All of this is safe from any thread.
namespace surefoot::builtins {

/// Defines the built-ins that `module` declares, as internal `alwaysinline` functions, and lowers
/// its calls of `printf`. Takes Clang's output for spir64, before inlining and retargeting and
/// after the units of a program are linked. Other declarations stay as they are. On a target
/// without FMA, `fma` is still fused, but slow, and the other maths avoids it.
///
/// The definitions are plain IR. They may call LLVM's intrinsics, the work-item functions,
/// `barrier`, the `SubGroupOp`s and `host_symbols`. A block that calls a `cold` function is rarely
/// reached, so vector code should jump over it when no lane is active. Host functions that are
/// `memory(none)` are harmless on any input. Any other is called once for each active lane.
Result<void> link_builtins(llvm::Module& module, const os::Target& target);

/// Metadata on a conversion to an integer whose result is used only when it is in range.
inline constexpr const char* saturated_metadata = "sf.saturated";

struct HostSymbol {
  std::string_view name;
  void* address = nullptr;
};

/// Every function outside itself that generated code may call: those that the built-ins name, their
/// vector variants, and those that LLVM's code generator brings in, such as `memcpy` and `floorf`.
[[nodiscard]] std::span<const HostSymbol> host_symbols();

/// A host function that takes and returns vectors of `lanes` where the scalar one has a number. It
/// has the C calling convention and no mask, and gives each lane the scalar function's accuracy.
struct VectorVariant {
  std::string_view name;
  unsigned lanes = 0;
};

/// The widest variant of the host function `scalar` that has at most `lanes` lanes, if any.
[[nodiscard]] std::optional<VectorVariant> vector_variant(std::string_view scalar, unsigned lanes,
                                                          const os::Target& target);

}  // namespace surefoot::builtins
