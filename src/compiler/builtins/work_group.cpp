// The linear ids, and the work-group functions of OpenCL C 2.0 and of SPIR-V.
//
// Between two barriers, a group's items take their turns in the order of their linear ids. So an
// atomic update of one local word gives each item its exclusive scan, and leaves the reduction
// there. Vector code makes one such update for a whole wave.

#include "compiler/builtins/definition.hpp"
#include "compiler/builtins/operators.hpp"

namespace surefoot::builtins {
namespace {

using llvm::Value;

/// `position` gives the coordinate along an axis, and `extent` names the function for the sizes.
Value* linear_id(Definition& ir, llvm::function_ref<Value*(unsigned)> position,
                 std::string_view extent) {
  Value* id = position(2);
  for (const unsigned axis : {1, 0}) {
    Value* before = ir.CreateNUWMul(id, ir.work_item(extent, axis));
    id = ir.CreateNUWAdd(before, position(axis));
  }
  return id;
}

Value* local_linear_id(Definition& ir) {
  return linear_id(
      ir, [&](unsigned axis) { return ir.work_item("get_local_id", axis); }, "get_local_size");
}

Value* global_linear_id(Definition& ir) {
  const auto position = [&](unsigned axis) {
    Value* id = ir.work_item("get_global_id", axis);
    return ir.CreateNUWSub(id, ir.work_item("get_global_offset", axis));
  };
  return linear_id(ir, position, "get_global_size");
}

/// Each function ends with a barrier, so all can use the same word.
Value* shared_word(Definition& ir) {
  constexpr const char* name = "sf.work_group";
  llvm::Module& module = *ir.function.getParent();
  if (llvm::GlobalVariable* known = module.getNamedGlobal(name)) return known;
  auto* word =
      new llvm::GlobalVariable(module, ir.getInt64Ty(), false, llvm::GlobalValue::InternalLinkage,
                               llvm::UndefValue::get(ir.getInt64Ty()), name, nullptr,
                               llvm::GlobalValue::NotThreadLocal, local_space);
  word->setAlignment(llvm::Align(8));
  return word;
}

Value* read_shared_word(Definition& ir, llvm::Type* type) {
  Value* value = ir.CreateLoad(type, shared_word(ir));
  ir.barrier();
  return value;
}

/// No atomic operation multiplies. Of the items that try an exchange together, those that succeed
/// come before those that must try again, so the order holds.
Value* multiply_shared_word(Definition& ir, Value* factor) {
  llvm::Type* type = factor->getType();
  llvm::Type* integer = ir.getIntNTy(type->getScalarSizeInBits());
  llvm::BasicBlock* entry = ir.GetInsertBlock();
  auto* attempt = llvm::BasicBlock::Create(ir.getContext(), "", &ir.function);
  auto* done = llvm::BasicBlock::Create(ir.getContext(), "", &ir.function);
  ir.CreateBr(attempt);
  ir.SetInsertPoint(attempt);
  llvm::PHINode* expected = ir.CreatePHI(integer, 2);
  Value* before = ir.CreateBitCast(expected, type);
  Value* product = ir.CreateBitCast(combine(ir, Operator::multiply, before, factor), integer);
  constexpr auto order = llvm::AtomicOrdering::Monotonic;
  Value* outcome = ir.CreateAtomicCmpXchg(shared_word(ir), expected, product, {}, order, order);
  expected->addIncoming(ir.CreateBitCast(identity_of(Operator::multiply, type), integer), entry);
  expected->addIncoming(ir.CreateExtractValue(outcome, 0), attempt);
  ir.CreateCondBr(ir.CreateExtractValue(outcome, 1), done, attempt);
  ir.SetInsertPoint(done);
  return before;
}

Value* exclusive_scan(Definition& ir, Operator op, Value* term) {
  ir.CreateStore(identity_of(op, term->getType()), shared_word(ir));
  ir.barrier();
  if (op == Operator::multiply) {
    Value* before = multiply_shared_word(ir, term);
    ir.barrier();
    return before;
  }
  llvm::AtomicRMWInst* before =
      ir.CreateAtomicRMW(atomic_update_of(op, term->getType()), shared_word(ir), term, {},
                         llvm::AtomicOrdering::Monotonic);
  before->setMetadata(regroupable_metadata, llvm::MDNode::get(ir.getContext(), {}));
  ir.barrier();
  return before;
}

Value* reduce(Definition& ir, Operator op, Value* term) {
  exclusive_scan(ir, op, term);
  return read_shared_word(ir, term->getType());
}

bool define_broadcast(Definition& ir) {
  if (!ir.takes("ni") && !ir.takes("nii") && !ir.takes("niii")) return false;
  Value* is_source = ir.getTrue();
  for (unsigned axis = 0; axis < 3; ++axis) {
    Value* wanted = axis + 1 < ir.function.arg_size()
                        ? ir.CreateZExt(ir.argument(axis + 1), ir.getInt64Ty())
                        : ir.getInt64(0);
    is_source =
        ir.CreateAnd(ir.CreateICmpEQ(ir.work_item("get_local_id", axis), wanted), is_source);
  }
  return ir.finish(ir.by_component(ir.argument(0), [&](Value* number) {
    ir.only_if(is_source, [&] { ir.CreateStore(number, shared_word(ir)); });
    ir.barrier();
    return read_shared_word(ir, number->getType());
  }));
}

bool define_vote(Definition& ir, Operator op) {
  if (!ir.takes("i")) return false;
  return ir.finish(
      reduce(ir, op, ir.CreateZExt(ir.CreateIsNotNull(ir.argument(0)), ir.getInt32Ty())));
}

bool define_arithmetic(Definition& ir, std::string_view name) {
  const bool reduces = take_prefix(name, "reduce_");
  const bool is_inclusive = !reduces && take_prefix(name, "scan_inclusive_");
  if (!ir.takes("n") || !(reduces || is_inclusive || take_prefix(name, "scan_exclusive_")))
    return false;
  llvm::Type* whole = ir.argument(0)->getType();
  const bool is_logical = take_prefix(name, "logical_");
  const auto op =
      operator_named(name, whole->getScalarType(), is_unsigned(ir.signature.parameters[0].element));
  if (!op || (is_logical && !whole->isIntOrIntVectorTy())) return false;
  return ir.finish(ir.by_component(ir.argument(0), [&](Value* term) {
    if (is_logical) term = ir.CreateZExt(ir.CreateIsNotNull(term), term->getType());
    Value* result = reduces ? reduce(ir, *op, term) : exclusive_scan(ir, *op, term);
    if (is_inclusive) result = combine(ir, *op, result, term);
    return is_logical ? ir.CreateAnd(result, 1) : result;
  }));
}

}  // namespace

bool define_work_group_function(Definition& definition) {
  Definition& ir = definition;
  std::string_view name = ir.signature.name;
  if (name == "get_local_linear_id") return ir.takes("") && ir.finish(local_linear_id(ir));
  if (name == "get_global_linear_id") return ir.takes("") && ir.finish(global_linear_id(ir));
  if (!take_prefix(name, "work_group_")) return false;
  if (name == "all") return define_vote(ir, Operator::bitwise_and);
  if (name == "any") return define_vote(ir, Operator::bitwise_or);
  return name == "broadcast" ? define_broadcast(ir) : define_arithmetic(ir, name);
}

}  // namespace surefoot::builtins
