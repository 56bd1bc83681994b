#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <memory>
#include <string_view>

#include "compiler/builtins/builtins.hpp"
#include "compiler/builtins/signature.hpp"

// The ways in which a declared built-in gets its body.
namespace surefoot::builtins {

inline constexpr unsigned local_space = 3;
inline constexpr unsigned local_fence = 1;
inline constexpr unsigned global_fence = 2;

/// The compiled form of library/, read only as far as one program needs it.
class Library {
 public:
  Library(llvm::Module& program, const os::Target& target);
  ~Library();

  /// The program's own copy of the library's function, or null if there is no such function.
  llvm::Function* import(std::string_view mangled);

  [[nodiscard]] const os::Target& target() const { return target_; }

  /// Why the library could not be read, if it could not.
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  llvm::Function* find(std::string_view mangled);

  llvm::Module& program_;
  const os::Target& target_;
  std::unique_ptr<llvm::Module> source_;
  std::string failure_;
};

/// A built-in whose body is being written. The builder stands in its empty entry block.
struct Definition : llvm::IRBuilder<> {
  Definition(llvm::Function& function, Signature signature, Library& library);

  [[nodiscard]] llvm::Value* argument(unsigned index) const { return function.getArg(index); }
  [[nodiscard]] llvm::Type* result_type() const { return function.getReturnType(); }

  /// Whether the parameters are these, one letter each: `n` a number or a vector of numbers, `i` a
  /// scalar integer, `p` a pointer, `e` an event. A program may declare an overload that is no
  /// built-in, and that must stay undefined.
  [[nodiscard]] bool takes(std::string_view kinds) const;

  /// These two take a scalar for a vector of one, and `component` for any number of copies.
  llvm::Value* component(llvm::Value* value, unsigned index);
  llvm::Value* with_component(llvm::Value* whole, unsigned index, llvm::Value* value);
  /// A value of the type of `whole`, with what `change` makes of each of its components.
  llvm::Value* by_component(llvm::Value* whole,
                            llvm::function_ref<llvm::Value*(llvm::Value*)> change);

  llvm::CallInst* call(llvm::Function* callee, llvm::ArrayRef<llvm::Value*> arguments);

  /// Runs `body` only if `condition` holds, or else `otherwise`, and leaves the builder after them.
  void only_if(llvm::Value* condition, llvm::function_ref<void()> body,
               llvm::function_ref<void()> otherwise = {});

  /// Calls a work-item function such as "get_local_id".
  llvm::Value* work_item(std::string_view name, unsigned axis);
  void barrier();
  /// Orders accesses within the group. One thread runs all of that, so it binds only the compiler.
  void fence_group();

  /// Ends the body, with null for void. False if that is not what the declaration returns.
  bool finish(llvm::Value* result);

  llvm::Function& function;
  Signature signature;
  Library& library;
};

[[nodiscard]] unsigned width_of(const llvm::Type* type);
/// For any element but `opaque`.
[[nodiscard]] llvm::Type* type_of(Element element, llvm::LLVMContext& context);

/// Removes `prefix` from `text` if it is there.
bool take_prefix(std::string_view& text, std::string_view prefix);

/// Declares a function that the host or the work-group passes provide.
llvm::Function* declare(llvm::Module& module, std::string_view name, llvm::Type* result,
                        llvm::ArrayRef<llvm::Type*> parameters);

// Each of these writes the body and returns true if the built-in is of its family. Whatever it
// wrote before returning false is thrown away.
bool define_conversion(Definition& definition);
bool define_relational(Definition& definition);
bool define_shuffle(Definition& definition);
bool define_vector_access(Definition& definition);
bool define_atomic(Definition& definition);
bool define_c11_atomic(Definition& definition);
bool define_address_space_query(Definition& definition);
bool define_work_group_function(Definition& definition);
bool define_sub_group_function(Definition& definition);
bool define_bit_operation(Definition& definition);
bool define_integer_dot(Definition& definition);
bool define_half_function(Definition& definition);
bool define_fence(Definition& definition);
bool define_async_copy(Definition& definition);
bool define_from_library(Definition& definition);

/// Replaces each call of `printf` by one of the host's, with its arguments in private memory.
void lower_printf(llvm::Module& module);

/// Replaces `pow` and `pown` of small whole constants by multiplications.
void expand_constant_powers(llvm::Function& function, const Signature& signature);

}  // namespace surefoot::builtins
