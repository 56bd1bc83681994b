// Lock step by barriers. Of the barriers that its items wait at, a warp always passes the earliest
// in the code, so items that part ways meet again as they do on a GPU. It is then enough that a
// barrier precedes each access whose order matters, in the same block, and ends each loop that has
// one, so that no item starts the next iteration early.

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <numeric>

#include "backends/cpu/info/engine_device.hpp"
#include "compiler/analysis/busy_wait.hpp"
#include "compiler/analysis/shared_access.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/workgroup/barrier_kind.hpp"
#include "compiler/workgroup/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// With more pairs of accesses than this, all are taken to conflict.
constexpr std::uint64_t most_access_pairs = 4'000'000;
/// Code is copied once for each barrier that leads to it. A join gets a barrier to keep that down.
constexpr unsigned most_region_copies = 3;

bool is_source_barrier(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr && is_barrier_name(call->getCalledOperand()->getName());
}

bool starts_with_source_barrier(const BasicBlock* block) {
  return is_source_barrier(block->front());
}

bool is_volatile_local(const Instruction& instruction) {
  return instruction.isVolatile() && any_of(instruction.operand_values(), [](const Value* operand) {
           return operand->getType()->isPointerTy() && may_point_to_local(operand);
         });
}

/// All items read a struct before any writes one, so a copy goes through private memory.
void split_shared_copies(Function& function) {
  for (MemTransferInst* copy : all_of_kind<MemTransferInst>(function)) {
    const auto* length = dyn_cast<ConstantInt>(copy->getLength());
    if (length == nullptr || !may_be_shared(copy->getRawSource()) || !writes_shared_memory(*copy))
      continue;
    IRBuilder<> builder(copy);
    AllocaInst* between =
        create_variable(function, ArrayType::get(builder.getInt8Ty(), length->getZExtValue()));
    between->setAlignment(copy->getDestAlign().valueOrOne());
    builder.CreateMemCpy(between, between->getAlign(), copy->getRawSource(), copy->getSourceAlign(),
                         copy->getLength(), copy->isVolatile());
    builder.CreateMemCpy(copy->getRawDest(), copy->getDestAlign(), between, between->getAlign(),
                         copy->getLength(), copy->isVolatile());
    copy->eraseFromParent();
  }
}

/// Makes values of private variables and merges equal values, but moves no shared access.
Result<void> prepare_for_analysis(Module& module, const Target& target) {
  SUREFOOT_TRY(run_llvm_passes(module, target, "function(sroa,instsimplify,dce)"));
  Function& function = kernel_function(module);
  join_back_edges(function);
  if (!CanonicalCfg(function).is_reducible()) {
    SUREFOOT_TRY(run_llvm_passes(module, target, "function(lower-switch,fix-irreducible)"));
    join_back_edges(function);
  }
  for (BasicBlock& block : make_early_inc_range(function)) MergeBlockIntoPredecessor(&block);
  for (CallInst* call : all_of_kind<CallInst>(function)) {
    if (is_source_barrier(*call)) call->getParent()->splitBasicBlock(call);
  }
  split_shared_copies(function);
  return {};
}

/// Which blocks can run between the same two of the source's barriers. Each of those starts a
/// block.
class BarrierIntervals {
 public:
  explicit BarrierIntervals(const CanonicalCfg& cfg) : cfg_(cfg), intervals_(cfg.order().size()) {
    unsigned count = 0;
    for (const BasicBlock* start : cfg.order()) {
      if (!start->isEntryBlock() && !starts_with_source_barrier(start)) continue;
      BitVector blocks = after(start);
      blocks.set(cfg.index(start));
      for (const unsigned index : blocks.set_bits()) {
        intervals_[index].resize(count + 1);
        intervals_[index].set(count);
      }
      ++count;
    }
  }

  [[nodiscard]] bool share_one(const Instruction* first, const Instruction* second) const {
    return intervals_[cfg_.index(first->getParent())].anyCommon(
        intervals_[cfg_.index(second->getParent())]);
  }

  /// Whether an item can get from one instruction to the other without passing a barrier.
  bool leads_to(const Instruction* from, const Instruction* to) {
    return (from->getParent() == to->getParent() && from->comesBefore(to)) ||
           after(from->getParent())[cfg_.index(to->getParent())];
  }

 private:
  const BitVector& after(const BasicBlock* block) {
    const auto [known, is_new] = after_.try_emplace(block, cfg_.order().size());
    BitVector& reached = known->second;
    SmallVector<const BasicBlock*> open;
    if (is_new) open.push_back(block);
    while (!open.empty()) {
      for (const BasicBlock* next : successors(open.pop_back_val())) {
        if (starts_with_source_barrier(next) || reached[cfg_.index(next)]) continue;
        reached.set(cfg_.index(next));
        open.push_back(next);
      }
    }
    return reached;
  }

  const CanonicalCfg& cfg_;
  std::vector<BitVector> intervals_;
  DenseMap<const BasicBlock*, BitVector> after_;
};

class BarrierPlacement {
 public:
  BarrierPlacement(Function& function, const Compilation& compilation)
      : function_(function),
        facts_(compilation.facts),
        has_warps_(warp_width_of(*function.getParent()) != 0),
        width_(has_warps_ ? warp_width_of(*function.getParent()) : engine_max_group_size),
        cfg_(function),
        intervals_(cfg_),
        sections_(find_critical_sections(cfg_)),
        accesses_(find_shared_accesses(cfg_, facts_)) {
    if (!has_warps_) {
      std::erase_if(accesses_, [](const SharedAccess& access) {
        return !access.instruction->isVolatile() || !may_point_to_local(access.pointer);
      });
    }
    for (const SharedAccess& access : accesses_) {
      if (access.writes) writes_.push_back(&access);
    }
  }

  /// False if the kernel needs no barrier.
  bool run() {
    order_accesses();
    if (has_warps_) let_waiting_loops_yield();
    if (barriers_.empty()) return false;
    limit_region_copies();
    close_loops();
    unsigned position = 0;
    for (Instruction* instruction : all_of_kind<Instruction>(function_)) {
      IRBuilder<> builder(instruction);
      if (anchors_.contains(instruction)) create_barrier(builder, BarrierKind::anchor, position++);
      if (const auto found = barriers_.find(instruction); found != barriers_.end())
        create_barrier(builder, found->second, position++);
    }
    return true;
  }

  [[nodiscard]] bool has_critical_sections() const { return !sections_.empty(); }

 private:
  /// An item runs a critical section in one go, or it could stop with a lock that the next needs.
  [[nodiscard]] Instruction* place_of(const SharedAccess& access) const {
    Instruction* entry = sections_.lookup(access.instruction);
    return entry != nullptr ? entry : access.instruction;
  }

  [[nodiscard]] bool conflict(const SharedAccess& first, const SharedAccess& second) const {
    return writes_.size() * accesses_.size() > most_access_pairs ||
           may_conflict(first, second, facts_, width_);
  }

  /// Whether any access that conflicts with this one passes the test.
  bool any_rival(const SharedAccess& access, function_ref<bool(const SharedAccess&)> test) const {
    const auto is_rival = [&](const SharedAccess& other) {
      return intervals_.share_one(place_of(access), place_of(other)) && test(other) &&
             conflict(access, other);
    };
    return access.writes ? any_of(accesses_, is_rival)
                         : any_of(make_pointee_range(writes_), is_rival);
  }

  /// For an access that no barrier precedes in its block: it needs none if it always comes first.
  bool must_wait(const SharedAccess& access) {
    const Instruction* place = place_of(access);
    return any_rival(access, [&](const SharedAccess& rival) {
      const Instruction* other = place_of(rival);
      if (intervals_.leads_to(other, place)) return true;
      if (other == place || cfg_.dominators().dominates(place->getParent(), other->getParent()))
        return false;
      // Which of two writes in the arms of a branch comes last is open on a GPU too.
      return !access.writes || !rival.writes || access.instruction->isAtomic() ||
             rival.instruction->isAtomic() || intervals_.leads_to(place, other);
    });
  }

  void order_accesses() {
    MapVector<const BasicBlock*, SmallVector<const SharedAccess*>> by_block;
    for (const SharedAccess& access : accesses_)
      by_block[place_of(access)->getParent()].push_back(&access);
    for (const auto& [block, accesses] : by_block) {
      bool is_in_step = starts_with_source_barrier(block);
      SmallVector<const SharedAccess*> since_barrier;
      for (const SharedAccess* access : accesses) {
        const auto is_rival = [&](const SharedAccess* earlier) {
          return place_of(*earlier) != place_of(*access) && conflict(*earlier, *access);
        };
        if (is_in_step ? any_of(since_barrier, is_rival) : must_wait(*access)) {
          barriers_.try_emplace(place_of(*access), BarrierKind::warp);
          since_barrier.clear();
          is_in_step = true;
        }
        since_barrier.push_back(access);
      }
      // The optimiser would move these into a later block, which may run after another arm.
      const auto has_rival = [&](const SharedAccess* access) {
        return any_rival(*access, [](const SharedAccess&) { return true; });
      };
      if (has_warps_ && any_of(since_barrier, has_rival)) anchors_.insert(block->getTerminator());
    }
  }

  void let_waiting_loops_yield() {
    const auto is_written = [&](const SharedAccess& read) {
      return any_of(writes_, [&](const SharedAccess* write) {
        return may_conflict(read, *write, facts_, engine_max_group_size);
      });
    };
    for (const Loop* loop : cfg_.loops().getLoopsInPreorder()) {
      Instruction* end = loop->getLoopLatch()->getTerminator();
      const auto may_be_awaited = [&](const SharedAccess& access) {
        return loop->contains(access.instruction) && !access.instruction->use_empty() &&
               is_written(access);
      };
      // An item holds no lock between its attempts to take one.
      const Instruction* section = sections_.lookup(end);
      const bool holds_lock =
          section != nullptr && section->getParent() != loop->getLoopPreheader();
      if (!holds_lock && may_busy_wait(*loop, cfg_) && any_of(accesses_, may_be_awaited))
        barriers_[end] = BarrierKind::yield;
    }
  }

  void limit_region_copies() {
    SmallPtrSet<const BasicBlock*, 16> with_barrier;
    for (const auto& [place, kind] : barriers_) with_barrier.insert(place->getParent());
    std::vector<SmallSetVector<const BasicBlock*, 4>> sources(cfg_.order().size());
    for (BasicBlock* block : cfg_.order()) {
      auto& from = sources[cfg_.index(block)];
      Instruction* start = block->getFirstNonPHI();
      const bool has_barrier = with_barrier.contains(block) || starts_with_source_barrier(block);
      const bool gets_one = !has_barrier && from.size() > most_region_copies &&
                            !isa<ReturnInst>(start) && !sections_.contains(start);
      if (gets_one) barriers_.try_emplace(start, BarrierKind::warp);
      if (has_barrier || gets_one || block->isEntryBlock()) {
        from.clear();
        from.insert(block);
      }
      for (const BasicBlock* next : successors(block)) {
        if (cfg_.index(next) > cfg_.index(block)) sources[cfg_.index(next)].set_union(from);
      }
    }
  }

  void close_loops() {
    SmallSetVector<const Loop*, 8> loops;
    for (const auto& [place, kind] : barriers_) {
      for (const Loop* loop = cfg_.loop_of(place->getParent()); loop != nullptr;
           loop = loop->getParentLoop())
        loops.insert(loop);
    }
    for (const Loop* loop : loops) {
      anchors_.insert(loop->getHeader()->getFirstNonPHI());
      barriers_.try_emplace(loop->getLoopLatch()->getTerminator(), BarrierKind::warp);
    }
  }

  Function& function_;
  const LaunchFacts& facts_;
  bool has_warps_;
  unsigned width_;
  const CanonicalCfg cfg_;
  BarrierIntervals intervals_;
  DenseMap<const Instruction*, Instruction*> sections_;
  std::vector<SharedAccess> accesses_;
  std::vector<const SharedAccess*> writes_;
  DenseMap<const Instruction*, BarrierKind> barriers_;  ///< By the instruction that follows each.
  SmallPtrSet<const Instruction*, 8> anchors_;
};

}  // namespace

Result<void> insert_lock_step(Module& module, Compilation& compilation) {
  Function& function = kernel_function(module);
  const unsigned warp_width = warp_width_of(module);
  if (none_of(instructions(function), [&](const Instruction& instruction) {
        return writes_shared_memory(instruction) &&
               (warp_width != 0 || is_volatile_local(instruction));
      }))
    return {};
  SUREFOOT_TRY(prepare_for_analysis(module, compilation.options.target));
  BarrierPlacement placement(function, compilation);
  if (!placement.run()) return {};
  compilation.lock_step = {true, warp_width, placement.has_critical_sections()};
  compilation.notes.push_back(warp_width != 0 ? fmt::format("warps of {} in lock step", warp_width)
                                              : "volatile local memory in lock step");
  // The barriers order these now, and LLVM would keep their private side in memory.
  for (MemIntrinsic* copy : all_of_kind<MemIntrinsic>(function)) {
    if (is_volatile_local(*copy)) copy->setVolatile(ConstantInt::getFalse(module.getContext()));
  }
  return {};
}

Result<void> order_barriers(Module& module, Compilation& compilation) {
  if (!compilation.lock_step.is_needed) return {};
  SUREFOOT_TRY(run_llvm_passes(module, compilation.options.target, "function(lower-switch)"));
  restore_barrier_order(kernel_function(module));
  return {};
}

Result<void> fit_waves_to_warps(Module& /*module*/, Compilation& compilation) {
  unsigned& lanes = compilation.shape.lanes;
  const LockStep& lock_step = compilation.lock_step;
  if (compilation.sub_groups.are_waves) {
    if (lock_step.has_critical_sections) return needs_scalar_code("it takes a lock");
    return {};
  }
  if (lock_step.has_critical_sections) lanes = 1;
  if (lock_step.warp_width == 0 || lanes == 1) return {};
  const auto& [x, y, z] = compilation.facts.local_size;
  const unsigned widest = y != 1 || z != 1
                              ? std::gcd(compilation.facts.row_multiple, lock_step.warp_width)
                          : x != 0 ? std::min(std::bit_ceil(x), lock_step.warp_width)
                                   : lock_step.warp_width;
  lanes = compilation.options.lanes != 0 ? std::min(lanes, widest) : widest;
  if (lanes == 1) compilation.notes.emplace_back("but its rows do not divide into warps");
  return {};
}

}  // namespace surefoot::compiler
