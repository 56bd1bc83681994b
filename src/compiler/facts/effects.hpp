#pragma once

#include <llvm/IR/InstrTypes.h>

#include <string_view>

// What instructions do to numbers and to memory, in a kernel whose calls have been inlined.
namespace surefoot::compiler::facts {

/// A function's name in OpenCL C, or an intrinsic's name without its types.
[[nodiscard]] std::string_view source_name(const llvm::Function& function);
/// That of the function that is called. Empty for any other instruction.
[[nodiscard]] std::string_view called_name(const llvm::Instruction& instruction);

[[nodiscard]] bool calls_barrier(const llvm::Instruction& instruction);
/// Whether this calls a built-in whose result comes from other items of the group, or from
/// how they form sub-groups.
[[nodiscard]] bool calls_collective(const llvm::Instruction& instruction);
[[nodiscard]] bool calls_printf(const llvm::Instruction& instruction);
/// Whether this calls assembly, or a function that neither the program nor the engine defines.
[[nodiscard]] bool calls_unknown_code(const llvm::Instruction& instruction);

/// How an instruction treats floating-point numbers.
struct Arithmetic {
  bool computes = false;  ///< It does more with them than move them.
  bool rounds = false;    ///< Devices may differ in the last places of its result.
  bool normalises =
      false;             ///< Or in whether it flushes a denormal, and which zero or NaN it gives.
  bool cancels = false;  ///< It may subtract, which magnifies the errors of its operands.
  bool jumps = false;    ///< It is discontinuous in an operand.
  bool approximates = false;  ///< OpenCL promises no accuracy.
};

[[nodiscard]] Arithmetic arithmetic_of(const llvm::Instruction& instruction);

struct MemoryAccess {
  llvm::Value* pointer = nullptr;
  bool reads = false;
  bool writes = false;
  /// Of what is read or written. Void for plain bytes, and null where a built-in's overload
  /// decides.
  llvm::Type* type = nullptr;
};

[[nodiscard]] llvm::SmallVector<MemoryAccess, 2> accesses_of(llvm::Instruction& instruction);

/// Whether this is a load whose value is only stored again, which says nothing of its type. LLVM
/// copies parts of structs as integers.
[[nodiscard]] bool is_only_copied(const llvm::Value& value);

/// Whether this is a pointer to global or constant memory.
[[nodiscard]] bool is_buffer(const llvm::Argument& argument);

}  // namespace surefoot::compiler::facts
