#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hal/program_facts.hpp"

// How the verifier asks the engine's compiler whether two healthy devices could disagree on a
// launch. The question travels as a build's link options, and the answer as its log.
namespace surefoot {

/// A program that is built with an inquiry holds only the kernel in question, made for this launch
/// alone. That kernel takes a `Trial`'s fields in order after its own arguments, and then a ledger.
struct AnalysisRequest {
  std::string kernel;
  bool flushes_denormals = false;  ///< Whether the device may take tiny floats for zero.
  /// For each argument: the first eight bytes of a value, the size of local memory, or for a buffer
  /// the index of the first argument that it shares memory with.
  std::vector<std::uint64_t> arguments;

  [[nodiscard]] std::string as_options() const;
  /// Nothing for any other options.
  [[nodiscard]] static std::optional<AnalysisRequest> from_options(std::string_view options);
};

/// One way to run a kernel that a healthy device might choose.
struct Trial {
  std::uint32_t filler = 0;    ///< The byte of which unset memory and undefined results are made.
  std::uint32_t mirrored = 0;  ///< Whether items and groups run last to first.
  std::uint32_t traced = 0;    ///< Whether races are noted in the ledger.
  std::uint32_t seed = 0;
  float noise = 0;  ///< The rounding error to add, in ulps. Its sign turns all errors round.
};

/// A ledger starts as zeros. Its first word becomes the `Taint` of the memory that items raced
/// for, and the rest is two tables of past accesses.
inline constexpr unsigned ledger_slot_bits = 20;
inline constexpr std::uint64_t ledger_size = 8 + (std::uint64_t{16} << ledger_slot_bits);

/// A set of the things that a value may depend on.
using Taint = std::uint64_t;

namespace influence {
inline constexpr Taint floats = 1 << 0;          ///< Any work on floating-point numbers.
inline constexpr Taint rounding = 1 << 1;        ///< Rounding errors that it still carries.
inline constexpr Taint decisions = 1 << 2;       ///< Integers or jumps that rounding decides.
inline constexpr Taint approximations = 1 << 3;  ///< Functions of no fixed accuracy.
inline constexpr Taint atomics = 1 << 4;         ///< The order of atomic operations.
inline constexpr Taint untyped = 1 << 5;         ///< Data of another type than it seems.
inline constexpr Taint addresses = 1 << 6;       ///< Where memory lies, or printf's result.
inline constexpr Taint groups = 1 << 7;          ///< How items are grouped.
inline constexpr Taint unknown = 1 << 8;         ///< The kernel is too large to follow.

/// The contents of one buffer or local variable. Several may share a bit.
constexpr Taint memory(std::uint64_t index) {
  constexpr unsigned first = 9;
  return Taint{1} << (first + index % (64 - first));
}
}  // namespace influence

struct ArgumentFacts {
  ElementType element;
  Taint influences = 0;  ///< Of all that the kernel may write there.
};

struct AnalysisResult {
  std::uint64_t digest = 0;  ///< Of the code that this launch can reach.
  std::vector<ArgumentFacts> arguments;

  [[nodiscard]] std::string as_log() const;
  [[nodiscard]] static std::optional<AnalysisResult> from_log(std::string_view log);
};

}  // namespace surefoot
