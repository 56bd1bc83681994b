#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

#include <vector>

#include "compiler/facts/effects.hpp"
#include "hal/analysis.hpp"

namespace surefoot::compiler::facts {

/// The objects that each pointer of a kernel may point into: its arguments, numbered as they are,
/// and then its variables. The analysis is inclusion-based, and ignores the order of instructions
/// and the fields of structs. It follows addresses through integers and through memory. A pointer
/// that was made outside the launch may point into any object of its address space.
class PointsTo {
 public:
  using Objects = llvm::SmallVector<unsigned, 2>;

  /// `first_alias` is as `AnalysisRequest::arguments`: buffers that overlap are one object. Without
  /// it they are all distinct.
  explicit PointsTo(llvm::Function& kernel, llvm::ArrayRef<std::uint64_t> first_alias = {});

  /// False if the kernel passes an address to unknown code, or would take more than linear time.
  /// No answer below can then be trusted.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

  [[nodiscard]] unsigned count() const { return objects_.size(); }
  [[nodiscard]] const llvm::Value& object(unsigned index) const { return *objects_[index]; }
  [[nodiscard]] unsigned space_of(unsigned object) const;
  /// Empty for private memory, which nobody else can see.
  [[nodiscard]] MemorySet bit_of(unsigned object) const;

  [[nodiscard]] Objects targets(const llvm::Value* pointer) const;
  /// Whether the kernel may store the address of one of its objects in this one.
  [[nodiscard]] bool is_given_addresses(unsigned object) const;
  /// Whether this subtracts two addresses in one object, so that where that lies does not matter.
  [[nodiscard]] bool is_offset_in_one_object(const llvm::Instruction& instruction) const;

 private:
  /// In a set of objects, these stand for any in the pointer's address space, and for any at all.
  static constexpr unsigned foreign = ~0U - 1;
  static constexpr unsigned anything = ~0U;

  void add_object(const llvm::Value& object);
  void add_constant(const llvm::Constant& constant);
  void visit(llvm::Instruction& instruction);
  [[nodiscard]] Objects from_operands(const llvm::Instruction& instruction) const;
  [[nodiscard]] Objects loaded_by(const llvm::Instruction& instruction, const MemoryAccess& access);
  [[nodiscard]] const Objects& set_of(const llvm::Value* value) const;
  /// Both sets are sorted. Returns whether `set` grew.
  static bool unite(Objects& set, llvm::ArrayRef<unsigned> more);

  std::vector<const llvm::Value*> objects_;
  llvm::DenseMap<const llvm::Value*, Objects> sets_;  ///< The addresses that a value is made from.
  std::vector<Objects> contents_;                     ///< The addresses that an object may hold.
  std::uint64_t steps_ = 0;
  bool changed_ = true;
  bool is_complete_ = true;
};

}  // namespace surefoot::compiler::facts
