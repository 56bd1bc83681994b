#include "compiler/vectorise/wave_ops.hpp"

#include <llvm/IR/Module.h>

#include <array>

namespace surefoot::compiler {

using namespace llvm;

namespace {

StringRef name_of(Mark mark) {
  constexpr std::array names{"sf.lane", "sf.any", "sf.all", "sf.active", "sf.count", "sf.leader"};
  return names[static_cast<std::size_t>(mark)];
}

Type* result_of(Mark mark, const Value* operand, IRBuilder<>& builder) {
  if (mark == Mark::lane || mark == Mark::count) return builder.getInt32Ty();
  return mark == Mark::active ? builder.getVoidTy() : operand->getType();
}

}  // namespace

Value* create_mark(IRBuilder<>& builder, Mark mark, Value* operand) {
  if ((mark == Mark::any || mark == Mark::all) && isa<Constant>(operand)) return operand;
  Type* result = result_of(mark, operand, builder);
  std::string name = name_of(mark).str();
  if (mark == Mark::leader) raw_string_ostream(name) << '.' << *result;
  Module& module = *builder.GetInsertBlock()->getModule();
  FunctionCallee callee = mark == Mark::lane
                              ? module.getOrInsertFunction(name, result)
                              : module.getOrInsertFunction(name, result, operand->getType());
  auto* function = cast<Function>(callee.getCallee());
  function->setDoesNotThrow();
  function->setWillReturn();
  // The others depend on which lanes are active, so they must stay where they are.
  if (mark == Mark::lane || mark == Mark::any || mark == Mark::all) {
    function->setDoesNotAccessMemory();
    function->setSpeculatable();
  }
  return mark == Mark::lane ? builder.CreateCall(callee) : builder.CreateCall(callee, operand);
}

bool is_mark(const Value* value, Mark mark) {
  const auto* call = dyn_cast<CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(name_of(mark));
}

bool is_vote(const Value* value) {
  return any_of(std::array{Mark::any, Mark::all, Mark::count, Mark::leader},
                [&](Mark mark) { return is_mark(value, mark); });
}

}  // namespace surefoot::compiler
