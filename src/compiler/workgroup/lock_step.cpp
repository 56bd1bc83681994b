#include <CL/cl.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Module.h>

#include "compiler/analysis/canonical_cfg.hpp"
#include "compiler/workgroup/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

constexpr unsigned generic_space = 4;

/// A set of kinds of volatile access to local memory.
using Kinds = unsigned;
constexpr Kinds reads = 1;
constexpr Kinds writes = 2;

bool may_point_to_local(const Value* pointer) {
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  if (space != generic_space) return space == local_space;
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  return any_of(objects, [](const Value* object) {
    return is_contained({local_space, generic_space}, object->getType()->getPointerAddressSpace());
  });
}

Kinds accesses_of(const Instruction& instruction) {
  const Value* pointer = getLoadStorePointerOperand(&instruction);
  if (pointer == nullptr || !instruction.isVolatile() || !may_point_to_local(pointer)) return 0;
  return isa<LoadInst>(instruction) ? reads : writes;
}

/// Where branches meet, items must wait for each other. A barrier there also keeps the optimiser
/// from turning two `if`s in a row into the arms of one, which have no order.
bool needs_barrier_at_start(const CanonicalCfg& cfg, const BasicBlock& block) {
  if (!block.hasNPredecessorsOrMore(2) || cfg.loops().isLoopHeader(&block)) return false;
  return !is_barrier(*block.getFirstNonPHI()) && !isa<ReturnInst>(block.getFirstNonPHI());
}

/// Given the accesses since the last barrier at a block's start, returns those at its end. Tells
/// `conflict` of each access that must wait for the other items to catch up.
Kinds walk(const CanonicalCfg& cfg, BasicBlock& block, Kinds pending,
           function_ref<void(Instruction&)> conflict) {
  if (pending != 0 && needs_barrier_at_start(cfg, block)) {
    conflict(*block.getFirstNonPHI());
    pending = 0;
  }
  for (Instruction& instruction : block) {
    const Kinds access = accesses_of(instruction);
    if (is_barrier(instruction)) pending = 0;
    if (access == 0) continue;
    if (pending != 0 && ((pending | access) & writes) != 0) {
      conflict(instruction);
      pending = 0;
    }
    pending |= access;
  }
  return pending;
}

std::vector<Instruction*> find_conflicts(const CanonicalCfg& cfg) {
  DenseMap<const BasicBlock*, Kinds> at_start;
  for (bool changed = true; changed;) {
    changed = false;
    for (BasicBlock* block : cfg.order()) {
      const Kinds at_end = walk(cfg, *block, at_start[block], [](Instruction&) {});
      for (const BasicBlock* next : successors(block)) {
        changed |= (at_end & ~at_start[next]) != 0;
        at_start[next] |= at_end;
      }
    }
  }
  std::vector<Instruction*> conflicts;
  for (BasicBlock* block : cfg.order()) {
    walk(cfg, *block, at_start[block], [&](Instruction& access) { conflicts.push_back(&access); });
  }
  return conflicts;
}

}  // namespace

Result<void> insert_lock_step(Module& module, Compilation& compilation) {
  Function& function = kernel_function(module);
  Kinds all = 0;
  for (const Instruction& instruction : instructions(function)) all |= accesses_of(instruction);
  if ((all & writes) == 0) return {};
  const CanonicalCfg cfg(function);
  const std::vector<Instruction*> conflicts = find_conflicts(cfg);
  if (conflicts.empty()) return {};
  if (!cfg.is_reducible()) {
    return Error{Fault::kernel, CL_OUT_OF_RESOURCES,
                 "its volatile local memory needs items in lock step, which a goto into a loop "
                 "rules out"};
  }
  // The group runs the earliest barrier that any item waits at. One at the end of a loop keeps
  // items that skipped the others from starting the next iteration early.
  SmallPtrSet<const Loop*, 8> loops;
  for (Instruction* access : conflicts) {
    IRBuilder<> builder(access);
    create_barrier(builder);
    for (const Loop* loop = cfg.loop_of(access->getParent());
         loop != nullptr && loops.insert(loop).second; loop = loop->getParentLoop()) {
      builder.SetInsertPoint(loop->getLoopLatch()->getTerminator());
      create_barrier(builder);
    }
  }
  compilation.notes.emplace_back("volatile local memory in lock step");
  return {};
}

}  // namespace surefoot::compiler
