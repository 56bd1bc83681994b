#pragma once

#include <llvm/IR/InstrTypes.h>

#include <string_view>
#include <vector>

#include "hal/analysis.hpp"

// What instructions do to numbers and to memory, in a kernel whose only calls are of built-ins.
namespace surefoot::compiler::judge {

/// The name in OpenCL C of the function that is called. Empty for any other instruction.
[[nodiscard]] std::string_view called_name(const llvm::Instruction& instruction);

/// How an instruction treats floating-point numbers.
struct Arithmetic {
  bool computes = false;      ///< It does more with them than move them.
  bool rounds = false;        ///< Devices may differ in the last places of its result.
  bool cancels = false;       ///< It may subtract, which magnifies the errors of its operands.
  bool jumps = false;         ///< Its result may leap when an operand changes a little.
  bool approximates = false;  ///< OpenCL promises no accuracy.
};

[[nodiscard]] Arithmetic arithmetic_of(const llvm::Instruction& instruction);

struct Access {
  llvm::Value* pointer = nullptr;
  bool reads = false;
  bool writes = false;
  /// Of what is written. Void for plain bytes, and null where the pointer's own type decides.
  llvm::Type* type = nullptr;
};

[[nodiscard]] llvm::SmallVector<Access, 2> accesses_of(llvm::Instruction& instruction);

/// The buffers and variables of one launch. Buffers that overlap are one object.
class Objects {
 public:
  using List = llvm::SmallVector<unsigned, 2>;

  Objects(llvm::Function& kernel, const AnalysisRequest& inquiry);

  [[nodiscard]] unsigned count() const { return objects_.size(); }
  /// All that a pointer may point into.
  [[nodiscard]] List behind(const llvm::Value* pointer) const;
  [[nodiscard]] bool is_local(unsigned object) const;
  /// The influence of an object's contents. None for private memory, for which nobody can race.
  [[nodiscard]] Taint influence_of(unsigned object) const;

 private:
  void add(const llvm::Value& object);

  std::vector<const llvm::Value*> objects_;
  llvm::DenseMap<const llvm::Value*, unsigned> indices_;
};

/// Whether this is a pointer to global or constant memory.
[[nodiscard]] bool is_buffer(const llvm::Argument& argument);

}  // namespace surefoot::compiler::judge
