// Warp-wide instructions, as exchanges through local memory, which lock step makes right. All warps
// of a group can use the same words, since none gives up its turn in the middle of an instruction.

#include <llvm/IR/Module.h>

#include "compiler/ptx/emitter.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::ptx {

using namespace llvm;

namespace {

Value* exchange_words(Emitter& ir, StringRef name, unsigned count) {
  Module& module = *ir.GetInsertBlock()->getModule();
  ir.require(warp_width_of(module) == warp_size);
  if (GlobalVariable* known = module.getNamedGlobal(name)) return known;
  Type* type = ArrayType::get(ir.getInt32Ty(), count);
  auto* words =
      new GlobalVariable(module, type, false, GlobalValue::InternalLinkage, UndefValue::get(type),
                         name, nullptr, GlobalValue::NotThreadLocal, local_space);
  words->setAlignment(Align(4));
  return words;
}

/// A bit for each active lane in which the condition holds.
Value* ballot(Emitter& ir, Value* condition) {
  Value* word = exchange_words(ir, "ptx.ballot", 1);
  ir.CreateStore(ir.getInt32(0), word);
  Value* own = ir.CreateShl(ir.CreateZExt(condition, ir.getInt32Ty()), ir.lane());
  ir.CreateAtomicRMW(AtomicRMWInst::Or, word, own, {}, AtomicOrdering::SequentiallyConsistent);
  return ir.CreateLoad(ir.getInt32Ty(), word);
}

/// The lanes that a `.sync` instruction names, or else all.
Value* member_mask(Emitter& ir) {
  return ir.take("sync") ? ir.read(ir.getInt32Ty()) : ir.getInt32(-1);
}

void emit_vote(Emitter& ir) {
  const StringRef mode = ir.take_any({"ballot", "all", "any", "uni"});
  ir.require(!mode.empty() && ir.take(mode == "ballot" ? "b32" : "pred"));
  const StringRef target = ir.operand();
  Value* condition = ir.read(ir.getInt1Ty());
  Value* members = member_mask(ir);
  const auto voters = [&](Value* vote) { return ir.CreateAnd(ballot(ir, vote), members); };
  if (mode == "ballot") return ir.write(target, voters(condition));
  if (mode == "any") return ir.write(target, ir.CreateIsNotNull(voters(condition)));
  Value* all = ir.CreateIsNull(voters(ir.CreateNot(condition)));
  ir.write(target, mode == "all" ? all : ir.CreateOr(all, ir.CreateIsNull(voters(condition))));
}

void emit_shuffle(Emitter& ir) {
  const StringRef mode = ir.take_any({"up", "down", "bfly", "idx"});
  ir.require(!mode.empty() && ir.take("b32"));
  Type* word = ir.getInt32Ty();
  const auto [target, predicate] = ir.operand().split('|');
  Value* value = ir.read(word);
  Value* distance = ir.CreateAnd(ir.read(word), warp_size - 1);
  Value* control = ir.read(word);
  member_mask(ir);

  // The control's second byte has the bits of a lane's number that name its segment of the warp.
  Value* lane = ir.lane();
  Value* segment_bits = ir.CreateAnd(ir.CreateLShr(control, 8), warp_size - 1);
  Value* other_bits = ir.CreateXor(segment_bits, warp_size - 1);
  Value* segment = ir.CreateAnd(lane, segment_bits);
  Value* bound = ir.CreateOr(ir.CreateAnd(control, other_bits), segment);
  Value* source = mode == "up"     ? ir.CreateSub(lane, distance)
                  : mode == "down" ? ir.CreateAdd(lane, distance)
                  : mode == "bfly" ? ir.CreateXor(lane, distance)
                                   : ir.CreateOr(ir.CreateAnd(distance, other_bits), segment);
  Value* in_range =
      mode == "up" ? ir.CreateICmpSGE(source, bound) : ir.CreateICmpSLE(source, bound);

  Value* words = exchange_words(ir, "ptx.shuffle", warp_size);
  ir.CreateStore(value, ir.CreateInBoundsGEP(word, words, lane));
  Value* from = ir.CreateInBoundsGEP(word, words, ir.CreateSelect(in_range, source, lane));
  ir.write(target.trim(), ir.CreateLoad(word, from));
  if (!predicate.empty()) ir.write(predicate.trim(), in_range);
}

void emit_barrier(Emitter& ir) {
  ir.require(ir.take("sync"));
  if (ir.take("warp")) {
    ir.require(warp_width_of(*ir.GetInsertBlock()->getModule()) == warp_size);
    ir.read(ir.getInt32Ty());
    ir.call_builtin(mem_fence, ir.getVoidTy(), local_fence);
    return;
  }
  ir.take("cta");
  ir.take("aligned");
  ir.require(ir.operand() == "0");
  ir.call_builtin("_Z7barrierj", ir.getVoidTy(), local_fence | global_fence)->setConvergent();
}

}  // namespace

bool emit_warp_operation(Emitter& ir) {
  if (ir.name == "shfl") {
    emit_shuffle(ir);
  } else if (ir.name == "vote") {
    emit_vote(ir);
  } else if (ir.name == "activemask") {
    ir.require(ir.take("b32"));
    ir.write(ir.operand(), ballot(ir, ir.getTrue()));
  } else if (ir.name == "bar" || ir.name == "barrier") {
    emit_barrier(ir);
  } else {
    return false;
  }
  return true;
}

}  // namespace surefoot::compiler::ptx
