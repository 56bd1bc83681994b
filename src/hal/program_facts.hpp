#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hal/sure_store.hpp"

// What the engine's compiler can prove about a program, for any launch on any device. Each default
// is the cautious answer, which also stands for what Clang cannot parse.
namespace surefoot {

/// What a pointer argument points to, with typedefs resolved.
struct ElementType {
  enum Kind : std::uint8_t { none, signed_integer, unsigned_integer, real };
  Kind kind = none;       ///< `none` for a struct of mixed fields, or memory used as several types.
  std::uint8_t size = 1;  ///< Of one component.
  std::uint8_t width = 1;  ///< Components. Three take the room of four.

  bool operator==(const ElementType&) const = default;
};

/// The ways in which two correct runs from the same inputs may differ, as a set of bits.
using Variance = std::uint8_t;
namespace variance {
/// In the last bits of floats. That includes sums of floats that atomics make in any order, flushed
/// denormals and the sign of zero.
inline constexpr Variance rounding = 1 << 0;
/// By any amount, on another device: floats decide integers or branches, or functions of no fixed
/// accuracy are used.
inline constexpr Variance device = 1 << 1;
/// By any amount, on the same device: the order of atomic operations shows. It does not in a
/// counter whose old value nobody uses, nor in any other integer reduction.
inline constexpr Variance order = 1 << 2;
/// By any amount, with the size of the work-groups.
inline constexpr Variance groups = 1 << 3;
inline constexpr Variance any = rounding | device | order | groups;
}  // namespace variance

/// Of one parameter. For a value or local memory, `may_write` is false and the rest means nothing.
struct ParameterFacts {
  bool may_write = true;  ///< Through any cast, whatever its qualifiers say.
  ElementType element;
  Variance variance = variance::any;  ///< Of what the kernel writes there, given equal inputs.
  /// The parameters whose memory may bear on what is written there, or where. Parameter `i` has
  /// the bit `i % 64`.
  std::uint64_t inputs = ~std::uint64_t{0};
  std::vector<SureStore> sure_stores;  ///< None if the kernel may read this memory.
};

struct KernelFacts {
  std::string name;
  std::vector<ParameterFacts> parameters;
  bool may_print = true;
  Variance printed = variance::any;  ///< Of the values that it prints, given equal inputs.
  /// Whether it reads or writes a program-scope variable that some kernel may write.
  bool uses_program_variables = true;
  /// Whether it uses a pointer that it reads from memory or makes from a number. That may lead
  /// anywhere in shared virtual memory, and what it finds there may bear on all that it writes.
  bool follows_pointers = true;
  /// Of the memory that such pointers lead to. Its variance covers that of every parameter too.
  ParameterFacts elsewhere;
  bool stores_pointers = true;  ///< Whether it may leave an address in global memory.
};

struct ProgramFacts {
  /// Empty if the engine builds the program, and runs it with the meaning that it has on the device
  /// that it stands in for. Otherwise why not, as in "it has inline assembly that only NVIDIA's
  /// driver takes".
  std::string why_not_on_engine;
  /// Whether it has program-scope variables that a kernel may write.
  bool has_program_variables = false;
  std::vector<std::string> extensions;  ///< Those that its kernels use, such as "cl_khr_fp64".
  std::vector<KernelFacts> kernels;     ///< Empty if Clang cannot parse it.

  /// Null if it has none of that name.
  [[nodiscard]] const KernelFacts* find(std::string_view kernel) const {
    const auto found = std::ranges::find(kernels, kernel, &KernelFacts::name);
    return found != kernels.end() ? &*found : nullptr;
  }
};

}  // namespace surefoot
