#include "compiler/vector/marks.hpp"

#include <llvm/IR/Module.h>

#include <array>

namespace surefoot::compiler {

using namespace llvm;

namespace {

StringRef name_of(Mark mark) {
  constexpr std::array names{"sf.lane", "sf.any", "sf.all", "sf.active"};
  return names[static_cast<std::size_t>(mark)];
}

}  // namespace

Value* create_mark(IRBuilder<>& builder, Mark mark, Value* condition) {
  if ((mark == Mark::any || mark == Mark::all) && isa<Constant>(condition)) return condition;
  Type* result = mark == Mark::lane     ? builder.getInt32Ty()
                 : mark == Mark::active ? builder.getVoidTy()
                                        : builder.getInt1Ty();
  Module& module = *builder.GetInsertBlock()->getModule();
  FunctionCallee callee =
      mark == Mark::lane ? module.getOrInsertFunction(name_of(mark), result)
                         : module.getOrInsertFunction(name_of(mark), result, builder.getInt1Ty());
  auto* function = cast<Function>(callee.getCallee());
  function->setDoesNotThrow();
  function->setWillReturn();
  if (mark != Mark::active) {
    function->setDoesNotAccessMemory();
    function->setSpeculatable();
  }
  return mark == Mark::lane ? builder.CreateCall(callee) : builder.CreateCall(callee, condition);
}

bool is_mark(const Value* value, Mark mark) {
  const auto* call = dyn_cast<CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName() == name_of(mark);
}

}  // namespace surefoot::compiler
