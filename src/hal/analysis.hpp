#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hal/program_facts.hpp"

// How the verifier asks the engine's compiler whether two healthy devices could disagree on one
// launch. What holds for every launch is in program_facts.hpp.
namespace surefoot {

/// A `Build` with this request makes a program of one kernel, specialised for this launch and
/// instrumented. After its own arguments that kernel takes the fields of a `Perturbation` in order,
/// and then a buffer of shadow memory.
struct AnalysisRequest {
  std::string kernel;
  bool flushes_denormals = false;  ///< Whether the device may take tiny floats for zero.
  /// For each argument: the first eight bytes of a value, the size of local memory, or for a buffer
  /// the index of the first argument that it shares memory with.
  std::vector<std::uint64_t> arguments;
  bool is_scalar = false;  ///< Whether to do without the vectoriser.
};

/// Choices that OpenCL leaves to a device, for one run of an instrumented kernel.
struct Perturbation {
  std::uint32_t filler = 0;    ///< The byte of which unset memory and undefined results are made.
  std::uint32_t mirrored = 0;  ///< Whether items and groups run last to first.
  /// Data races are detected between items of different warps of this width. 0 detects none.
  std::uint32_t traced = 0;
  std::uint32_t seed = 0;
  float noise = 0;  ///< The rounding error to add, in ulps. Its sign negates every error.
};

/// A set of buffers and local variables. Several may share a bit; argument `i` has bit `i % 64`.
using MemorySet = std::uint64_t;

/// The race detector's shadow memory starts as zeros. Its first word becomes the `MemorySet` that
/// items raced for, and the rest holds the last write and the last read for each slot.
inline constexpr unsigned shadow_slot_bits = 20;
inline constexpr std::uint64_t shadow_size = 8 + (std::uint64_t{16} << shadow_slot_bits);

/// What a value may depend on.
struct Taint {
  enum Source : std::uint32_t {
    floats = 1 << 0,           ///< Any work on floating-point numbers.
    rounding = 1 << 1,         ///< Rounding errors that it still carries.
    decisions = 1 << 2,        ///< Integers or branches that rounding errors decide.
    approximations = 1 << 3,   ///< Functions of no fixed accuracy.
    atomics = 1 << 4,          ///< The order of atomic operations.
    untyped = 1 << 5,          ///< Data of another type than it seems.
    addresses = 1 << 6,        ///< Where memory lies, or printf's result.
    groups = 1 << 7,           ///< How items are grouped.
    float_inputs = 1 << 8,     ///< Floats from memory, which earlier kernels may have rounded.
    float_decisions = 1 << 9,  ///< Integers or branches that those, or rounding errors, decide.
    atomic_sums = 1 << 10,     ///< Rounding errors that differ from one run to the next.
    unknown = 1 << 11,         ///< Code that the analysis cannot follow.
    special_values = 1 << 12,  ///< What a device makes of denormals, NaNs and the sign of zero.
  };

  std::uint32_t sources = 0;
  MemorySet memory = 0;  ///< Whose contents it may depend on.

  [[nodiscard]] bool has(std::uint32_t any_of) const { return (sources & any_of) != 0; }
  Taint operator|(const Taint& other) const {
    return {sources | other.sources, memory | other.memory};
  }
  Taint& operator|=(const Taint& other) { return *this = *this | other; }
  bool operator==(const Taint&) const = default;
};

struct ArgumentTaint {
  ElementType element;
  Taint taint;                  ///< Of all that the kernel may write there.
  bool is_accumulated = false;  ///< Atomics update it, so no one group's work shows there.
  bool is_scattered = false;    ///< Data chooses where it is written.
};

struct AnalysisResult {
  std::vector<ArgumentTaint> arguments;
};

}  // namespace surefoot
