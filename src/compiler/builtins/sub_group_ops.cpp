#include "compiler/builtins/sub_group_ops.hpp"

#include <array>

#include "compiler/builtins/definition.hpp"

namespace surefoot::builtins {
namespace {

constexpr std::array<llvm::StringLiteral, 10> names{
    "size",    "id",     "lane",           "ballot",         "broadcast",
    "shuffle", "reduce", "reduce_cluster", "inclusive_scan", "exclusive_scan"};

}  // namespace

llvm::Value* create_sub_group_op(llvm::IRBuilder<>& builder, SubGroupOp op,
                                 llvm::ArrayRef<llvm::Value*> operands) {
  llvm::Type* result = operands.empty()           ? builder.getInt32Ty()
                       : op == SubGroupOp::ballot ? builder.getInt64Ty()
                                                  : operands.front()->getType();
  std::string name(sub_group_prefix);
  llvm::raw_string_ostream(name) << names.at(static_cast<std::size_t>(op)) << '.' << *result;
  const auto types = to_vector(map_range(operands, std::mem_fn(&llvm::Value::getType)));
  llvm::Function* callee = declare(*builder.GetInsertBlock()->getModule(), name, result, types);
  callee->setWillReturn();
  if (operands.empty()) {
    callee->setDoesNotAccessMemory();
  } else {
    // Which items are active is an input, so the call must stay where it is.
    callee->setOnlyAccessesInaccessibleMemory();
    callee->setConvergent();
    callee->addFnAttr(llvm::Attribute::NoMerge);
  }
  llvm::CallInst* call = builder.CreateCall(callee, operands);
  call->setCallingConv(callee->getCallingConv());
  return call;
}

std::optional<SubGroupOp> sub_group_op_of(const llvm::Value* value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
  if (call == nullptr) return std::nullopt;
  llvm::StringRef name = call->getCalledOperand()->getName();
  if (!name.consume_front(sub_group_prefix)) return std::nullopt;
  const auto* found = llvm::find(names, name.split('.').first);
  if (found == names.end()) return std::nullopt;
  return static_cast<SubGroupOp>(found - names.begin());
}

Operator operator_in(const llvm::CallInst& operation) {
  const llvm::Value* last = operation.getArgOperand(operation.arg_size() - 1);
  return static_cast<Operator>(llvm::cast<llvm::ConstantInt>(last)->getZExtValue());
}

}  // namespace surefoot::builtins
