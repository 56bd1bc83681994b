#pragma once

#include <span>
#include <string_view>

namespace surefoot::os {

/// An instruction set that the engine can generate code for, and what its vector unit can do. The
/// compiler asks only these questions, so a port to another processor adds a table of them.
struct Target {
  std::string_view name;  ///< For people, and for keys: no two have the same.

  // As LLVM spells them.
  std::string_view triple;
  std::string_view cpu;
  std::string_view features;

  unsigned vector_bytes = 16;
  /// The smallest element, in bytes, that has masked loads and stores. 0 if none has.
  unsigned smallest_masked_element = 0;
  /// Whether a masked store costs about as much as a plain one.
  bool fast_masked_stores = false;
  bool gather = false;   ///< Of elements of 4 and 8 bytes.
  bool scatter = false;  ///< Likewise.
  /// Whether loads and stores can deal small records' fields out to several registers.
  bool interleaved_access = false;
  /// Whether comparisons give a bit for each lane, and not a whole element.
  bool mask_registers = false;
  /// Whether one instruction collects the lanes' sign bits in an integer.
  bool sign_bits = true;
  bool fma = false;
  /// Whether vectors of 64-bit integers are multiplied without going lane by lane.
  bool long_products = true;
  bool half_arithmetic = false;
  /// Whether one instruction adds the four products of two words' bytes to each lane.
  bool byte_dot_products = false;
  /// Whether other cores may see a core's loads, or its stores, out of order.
  bool weak_ordering = false;

  [[nodiscard]] bool has_masked_access(unsigned element_bytes) const {
    return smallest_masked_element != 0 && element_bytes >= smallest_masked_element;
  }
};

/// Each from the baseline up, and with all the instructions of those before.
[[nodiscard]] std::span<const Target> x86_targets();
[[nodiscard]] std::span<const Target> arm64_targets();

/// This program's architecture, for people, and the table above that belongs to it.
[[nodiscard]] std::string_view architecture();
[[nodiscard]] std::span<const Target> targets();

/// The first few of `targets`, which this processor runs. Never empty.
[[nodiscard]] std::span<const Target> host_targets();

[[nodiscard]] inline const Target& host_target() {
  return host_targets().back();
}

}  // namespace surefoot::os
