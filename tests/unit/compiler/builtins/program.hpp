#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

// The ways in which the tests run a kernel. Failures are thrown.
namespace surefoot::testing {

enum class Target {
  engine,         ///< A worker, with the lanes that it chooses.
  scalar_engine,  ///< A worker with one lane.
  fast_math,      ///< As `engine`, with the option -cl-fast-relaxed-math.
  baseline,       ///< The library as for the oldest processor. Its kernels have no groups.
};

inline constexpr Target all_targets[] = {Target::engine, Target::scalar_engine, Target::baseline};
inline constexpr Target engines[] = {Target::engine, Target::scalar_engine};

[[nodiscard]] const char* name_of(Target target);

/// A buffer argument: what it holds is uploaded before a launch and replaced after it.
struct Memory : std::span<std::byte> {
  template <typename T>
  Memory(std::vector<T>& values) : span(std::as_writable_bytes(std::span(values))) {}
};

/// Builds `source` and launches its kernel `run`. Returns what that printed. The engine chooses the
/// size of a group if `group` is 0.
std::string launch(Target target, const std::string& source, const std::vector<Memory>& buffers,
                   std::size_t items, std::size_t group = 0);

// What `launch` and the test of the overloads need from LLVM.

std::string launch_on_baseline(const std::string& source, const std::vector<Memory>& buffers,
                               std::size_t items);

/// What Clang prints when given `source` as OpenCL C for spir64, with these options.
std::string run_clang(const std::string& source, const std::string& options);

/// The functions that neither the built-ins, the host nor LLVM define for `source`.
std::vector<std::string> undefined_functions(const std::string& source, const std::string& options);

}  // namespace surefoot::testing
