#include <llvm/ADT/StringSwitch.h>

#include "compiler/ptx/emitter.hpp"

namespace surefoot::compiler::ptx {

using namespace llvm;

namespace {

StringRef take_state_space(Emitter& ir) {
  return ir.take_any({"global", "shared", "shared::cta"});
}

/// Whether the instruction names a memory order. All scopes are served alike.
bool take_ordering(Emitter& ir) {
  ir.take_any({"cta", "gl", "gpu", "sys"});
  return !ir.take_any({"relaxed", "acquire", "release", "acq_rel", "sc"}).empty();
}

AtomicRMWInst::BinOp atomic_operation(StringRef name, const OperandType& operand) {
  using Op = AtomicRMWInst;
  if (operand.type->isFloatingPointTy()) return name == "add" ? Op::FAdd : Op::BAD_BINOP;
  return StringSwitch<Op::BinOp>(name)
      .Case("add", Op::Add)
      .Case("and", Op::And)
      .Case("or", Op::Or)
      .Case("xor", Op::Xor)
      .Case("exch", Op::Xchg)
      .Case("min", operand.is_signed ? Op::Min : Op::UMin)
      .Case("max", operand.is_signed ? Op::Max : Op::UMax)
      .Default(Op::BAD_BINOP);
}

void emit_atomic(Emitter& ir) {
  constexpr AtomicOrdering order = AtomicOrdering::SequentiallyConsistent;
  take_ordering(ir);
  const StringRef name = ir.take_any({"add", "and", "or", "xor", "exch", "min", "max", "cas"});
  const OperandType operand = ir.take_type();
  if (operand.type->getScalarSizeInBits() < 32) return ir.require(false);
  const StringRef target = ir.name == "atom" ? ir.operand() : "_";
  Value* pointer = ir.address(take_state_space(ir));
  Value* value = ir.read(operand.type);
  if (name == "cas" && operand.type->isIntegerTy()) {
    Value* outcome =
        ir.CreateAtomicCmpXchg(pointer, value, ir.read(operand.type), {}, order, order);
    return ir.write(target, ir.CreateExtractValue(outcome, 0));
  }
  const AtomicRMWInst::BinOp operation = atomic_operation(name, operand);
  if (operation == AtomicRMWInst::BAD_BINOP) return ir.require(false);
  ir.write(target, ir.CreateAtomicRMW(operation, pointer, value, {}, order));
}

void emit_load_or_store(Emitter& ir) {
  const bool is_ordered = take_ordering(ir);
  const bool is_volatile = !ir.take_any({"volatile", "cg", "cv"}).empty() || is_ordered;
  ir.take("nc");
  ir.take_any({"ca", "cs", "lu", "wb", "wt"});
  const StringRef width = ir.take_any({"v2", "v4"});
  const OperandType element = ir.take_type();
  const bool loads = ir.name != "st";
  StringRef data = loads ? ir.operand() : "";
  Value* pointer = ir.address(take_state_space(ir));
  if (!loads) data = ir.operand();
  const auto parts = split_operands(data.trim("{}"));
  ir.require(parts.size() == (width.empty() ? 1 : width == "v2" ? 2 : 4));

  const auto fence = [&] {
    ir.call_builtin(mem_fence, ir.getVoidTy(), local_fence | global_fence);
  };
  if (is_ordered && !loads) fence();
  for (const auto [at, part] : enumerate(parts)) {
    Value* address = ir.CreateConstGEP1_64(element.type, pointer, at);
    if (!loads) {
      ir.CreateStore(ir.read(part, element.type), address, is_volatile);
      continue;
    }
    Value* value = ir.CreateLoad(element.type, address, is_volatile);
    const bool extends_sign = element.is_signed && element.type->isIntegerTy();
    ir.write(part, extends_sign ? ir.CreateSExt(value, ir.getInt64Ty()) : value);
  }
  if (is_ordered && loads) fence();
}

}  // namespace

bool emit_memory_access(Emitter& ir) {
  if (ir.name == "atom" || ir.name == "red") {
    emit_atomic(ir);
  } else if (ir.name == "ld" || ir.name == "ldu" || ir.name == "st") {
    emit_load_or_store(ir);
  } else if (ir.name == "membar" || ir.name == "fence") {
    take_ordering(ir);
    ir.call_builtin(mem_fence, ir.getVoidTy(), local_fence | global_fence);
  } else if (ir.name == "prefetch" || ir.name == "prefetchu" || ir.name == "nanosleep") {
    ir.take_any({"global", "local", "u32"});
    ir.take_any({"L1", "L2", "L2::evict_last", "L2::evict_normal"});
    ir.operand();
  } else {
    return false;
  }
  return true;
}

}  // namespace surefoot::compiler::ptx
