#pragma once

#include <llvm/IR/Instructions.h>

#include <optional>

#include "compiler/analysis/uniformity.hpp"

namespace surefoot::compiler {

/// Says that in each lane that has a use for it, an integer or an address is `first + lane * step`,
/// wrapping as its type does. The first lane itself need not be active.
struct Stride {
  std::int64_t step = 0;
  /// Whether this is only likely, so that code must check it: an index may wrap or be clamped.
  bool checked = false;

  /// How `first` and the check follow from those of the operands.
  enum class Rule {
    same,    ///< The same operation on the operands' first values.
    window,  ///< The low bits of a value, extended. They must not wrap between the lanes.
    ends,    ///< An operation that is linear in pieces. Both end lanes must be on one piece.
    choice,  ///< A select. All lanes must choose alike, and choose an arm that has this step.
  };
  Rule rule = Rule::same;
  bool operator==(const Stride&) const = default;
};

/// The low `bits` of `source`, extended and then shifted left.
struct Window {
  llvm::Value* source = nullptr;
  unsigned bits = 0;
  bool is_signed = false;
  unsigned shift = 0;
};

[[nodiscard]] std::optional<Window> as_window(llvm::Value* value);

/// Finds the values that count up across the lanes of a wave, so that memory accesses can be plain
/// loads and stores of vectors.
class Strides {
 public:
  /// `small` is as in `LaunchFacts`.
  Strides(const CanonicalCfg& cfg, const Uniformity& uniformity, unsigned lanes, bool small);

  /// A uniform value has the step 0.
  [[nodiscard]] std::optional<Stride> of(const llvm::Value* value) const;

  /// If `index` of `address` extends 32 bits, and no valid address in a small buffer lets those
  /// wrap: that window, to be read as signed. An unsigned index of 2^31 or more is valid if
  /// another offset takes it back, so there must be proof that none does.
  [[nodiscard]] std::optional<Window> harmless_window(const llvm::GetElementPtrInst& address,
                                                      llvm::Value* index) const;

 private:
  [[nodiscard]] std::optional<Stride> derive(llvm::Instruction& instruction) const;
  [[nodiscard]] std::optional<Stride> of_phi(const llvm::PHINode& phi) const;
  [[nodiscard]] std::optional<Stride> of_address(const llvm::GetElementPtrInst& address) const;
  [[nodiscard]] std::optional<Stride> of_select(const llvm::SelectInst& select) const;
  [[nodiscard]] std::optional<Stride> of_window(const llvm::Instruction& instruction,
                                                const Window& window) const;
  [[nodiscard]] std::optional<Stride> of_arithmetic(const llvm::Instruction& instruction) const;
  [[nodiscard]] std::optional<Stride> of_pieces(const llvm::Instruction& instruction,
                                                Stride input) const;

  const Uniformity& uniformity_;
  unsigned lanes_;
  bool small_;
  /// The addresses with an unsigned index for which `only_moves_forward` holds.
  llvm::SmallPtrSet<const llvm::Value*, 16> forward_;
  /// A varying value that is absent has not been reached yet.
  llvm::DenseMap<const llvm::Value*, std::optional<Stride>> known_;
};

}  // namespace surefoot::compiler
