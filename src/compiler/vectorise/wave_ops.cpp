#include "compiler/vectorise/wave_ops.hpp"

#include <llvm/IR/Module.h>

#include <array>

#include "compiler/vectorise/sub_group_lanes.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

StringRef name_of(WaveOp op) {
  constexpr std::array names{"sf.lane", "sf.any", "sf.all", "sf.active", "sf.count", "sf.leader"};
  return names[static_cast<std::size_t>(op)];
}

Type* result_of(WaveOp op, const Value* operand, IRBuilder<>& builder) {
  if (op == WaveOp::lane || op == WaveOp::count) return builder.getInt32Ty();
  return op == WaveOp::active ? builder.getVoidTy() : operand->getType();
}

}  // namespace

Value* create_wave_op(IRBuilder<>& builder, WaveOp op, Value* operand) {
  if ((op == WaveOp::any || op == WaveOp::all) && isa<Constant>(operand)) return operand;
  Type* result = result_of(op, operand, builder);
  std::string name = name_of(op).str();
  if (op == WaveOp::leader) raw_string_ostream(name) << '.' << *result;
  Module& module = *builder.GetInsertBlock()->getModule();
  FunctionCallee callee = op == WaveOp::lane
                              ? module.getOrInsertFunction(name, result)
                              : module.getOrInsertFunction(name, result, operand->getType());
  auto* function = cast<Function>(callee.getCallee());
  function->setDoesNotThrow();
  function->setWillReturn();
  // The others depend on which lanes are active, so they must stay where they are.
  if (op == WaveOp::lane || op == WaveOp::any || op == WaveOp::all) {
    function->setDoesNotAccessMemory();
    function->setSpeculatable();
  }
  return op == WaveOp::lane ? builder.CreateCall(callee) : builder.CreateCall(callee, operand);
}

bool is_wave_op(const Value* value, WaveOp op) {
  const auto* call = dyn_cast<CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(name_of(op));
}

bool is_vote(const Value* value) {
  return is_uniform_sub_group_op(value) ||
         any_of(std::array{WaveOp::any, WaveOp::all, WaveOp::count, WaveOp::leader},
                [&](WaveOp op) { return is_wave_op(value, op); });
}

}  // namespace surefoot::compiler
