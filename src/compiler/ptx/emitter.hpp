#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/IRBuilder.h>

#include "compiler/ptx/statement.hpp"

namespace surefoot::compiler::ptx {

inline constexpr unsigned warp_size = 32;

inline constexpr const char* mem_fence = "_Z9mem_fencej";
inline constexpr unsigned local_fence = 1;
inline constexpr unsigned global_fence = 2;

/// What the statements of one function share.
struct Registers {
  llvm::StringMap<llvm::AllocaInst*> by_name;
  llvm::AllocaInst* carry = nullptr;  ///< Null until an instruction sets the flag.
};

struct OperandType {
  llvm::Type* type = nullptr;
  bool is_signed = false;
};

/// Emits the IR for one statement. Whatever it cannot make sense of gives some value of the right
/// type, and makes `succeeded` false.
class Emitter : public llvm::IRBuilder<> {
 public:
  Emitter(llvm::Instruction& before, const Statement& statement, Registers& registers);

  /// Whether the instruction has this modifier, which then counts as understood.
  bool take(llvm::StringRef modifier);
  /// The first modifier that is among these, or nothing.
  llvm::StringRef take_any(llvm::ArrayRef<llvm::StringRef> modifiers);
  /// The first modifier that names a type.
  OperandType take_type();
  OperandType take_integer_type();

  /// The next operand's text.
  llvm::StringRef operand();
  llvm::Value* read(llvm::StringRef source, llvm::Type* type);
  llvm::Value* read(llvm::Type* type) { return read(operand(), type); }
  void write(llvm::StringRef target, llvm::Value* value);
  /// The pointer for the next operand, `[base]` or `[base+offset]`.
  llvm::Value* address(llvm::StringRef state_space);

  /// Calls a built-in function of OpenCL C that takes one `uint`.
  llvm::CallInst* call_builtin(llvm::StringRef name, llvm::Type* result, unsigned argument);
  llvm::Value* lane();

  void require(bool condition) { failed_ |= !condition; }
  /// Whether all modifiers and operands were understood.
  [[nodiscard]] bool succeeded() const {
    return !failed_ && modifiers_.empty() && operands_.empty();
  }

  const llvm::StringRef name;
  Registers& registers;

 private:
  llvm::Value* reinterpret(llvm::Value* value, llvm::Type* type);
  llvm::Value* literal(llvm::StringRef text, llvm::Type* type);
  llvm::Value* special_register(llvm::StringRef text);
  llvm::Value* query(llvm::StringRef function, unsigned axis);
  llvm::Value* linear_id();
  llvm::Value* failure(llvm::Type* type);

  llvm::SmallVector<llvm::StringRef, 4> modifiers_;
  llvm::ArrayRef<llvm::StringRef> operands_;
  bool failed_ = false;
};

/// Null unless it is a name such as `u32`, `f64` or `pred`.
[[nodiscard]] OperandType type_named(llvm::StringRef name, llvm::LLVMContext& context);

// Each of these is false if the instruction is not of its family.
bool emit_arithmetic(Emitter& ir);
bool emit_bit_operation(Emitter& ir);
bool emit_memory_access(Emitter& ir);
bool emit_warp_operation(Emitter& ir);

}  // namespace surefoot::compiler::ptx
