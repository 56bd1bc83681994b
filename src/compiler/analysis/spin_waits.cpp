#include "compiler/analysis/spin_waits.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/workgroup/barrier_kind.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

/// Null for a call, which may reach any memory.
const Value* address_of(const Instruction& access) {
  if (const auto* copy = dyn_cast<MemIntrinsic>(&access)) return copy->getRawDest();
  return isa<CallInst>(access) ? nullptr : access.getOperand(isa<StoreInst>(access) ? 1 : 0);
}

bool is_write(const Instruction& instruction) {
  if (isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(instruction)) return true;
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr && !call->getCalledFunction()->isDeclaration();
}

SmallVector<const Value*> objects_behind(const Value* pointer) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  return objects;
}

bool is_private(const Value* pointer) {
  return pointer->getType()->getPointerAddressSpace() == private_space ||
         all_of(objects_behind(pointer), IsaPred<AllocaInst>);
}

/// For any two items, and so without regard to indices that are not constant.
bool may_overlap(const Instruction& read, const Instruction& write, bool distinct_buffers) {
  const Value* first = address_of(read);
  const Value* second = address_of(write);
  if (second == nullptr) return true;
  const DataLayout& layout = read.getDataLayout();
  std::int64_t first_offset = 0;
  std::int64_t second_offset = 0;
  const Value* base = GetPointerBaseWithConstantOffset(first, first_offset, layout);
  if (isa<Argument, GlobalVariable>(base) && !isa<MemIntrinsic>(write) &&
      base == GetPointerBaseWithConstantOffset(second, second_offset, layout)) {
    const auto size = [&](const Instruction& access) {
      return static_cast<std::int64_t>(layout.getTypeStoreSize(access.getAccessType()));
    };
    return first_offset < second_offset + size(write) && second_offset < first_offset + size(read);
  }
  const auto is_known = [](const Value* object) {
    return isa<Argument, AllocaInst, GlobalVariable>(object);
  };
  const auto is_buffer = [](const Value* object) {
    return isa<Argument>(object) && object->getType()->getPointerAddressSpace() == global_space;
  };
  return any_of(objects_behind(first), [&](const Value* one) {
    return any_of(objects_behind(second), [&](const Value* other) {
      return one == other || !is_known(one) || !is_known(other) ||
             (!distinct_buffers && is_buffer(one) && is_buffer(other));
    });
  });
}

/// What an atomic adds, if that is a constant. Else 0.
std::int64_t increment_of(const Instruction& access) {
  const auto* update = dyn_cast<AtomicRMWInst>(&access);
  const auto* amount = update != nullptr ? dyn_cast<ConstantInt>(update->getValOperand()) : nullptr;
  if (amount == nullptr) return 0;
  if (update->getOperation() == AtomicRMWInst::Add) return amount->getSExtValue();
  return update->getOperation() == AtomicRMWInst::Sub ? (-amount->getValue()).getSExtValue() : 0;
}

/// Whether both take tickets from a counter, or both claim an empty slot. Neither undoes the other.
bool pull_the_same_way(const Instruction& read, const Instruction& write) {
  if (const std::int64_t one = increment_of(read), other = increment_of(write);
      one != 0 && other != 0)
    return (one > 0) == (other > 0);
  return isa<AtomicCmpXchgInst>(read) && isa<AtomicCmpXchgInst>(write) &&
         isa<Constant>(read.getOperand(1)) && read.getOperand(1) == write.getOperand(1);
}

const Value* without_bit_casts(const Value* value) {
  while (isa<BitCastInst, FreezeInst>(value)) value = cast<User>(value)->getOperand(0);
  return value;
}

bool is_field(const Value* value, const AtomicCmpXchgInst& exchange, unsigned index) {
  const auto* field = dyn_cast<ExtractValueInst>(without_bit_casts(value));
  return field != nullptr && field->getAggregateOperand() == &exchange &&
         field->getIndices()[0] == index;
}

bool asks_if_equal(const CmpInst& test) {
  return is_contained({CmpInst::ICMP_EQ, CmpInst::FCMP_OEQ, CmpInst::FCMP_UEQ},
                      test.getPredicate());
}

/// Whether `condition` has the value `outcome` whenever the exchange has succeeded.
bool follows_from_success(const Value* condition, bool outcome, const AtomicCmpXchgInst& exchange) {
  const Value* left = nullptr;
  const Value* right = nullptr;
  if (match(condition, m_Not(m_Value(left)))) return follows_from_success(left, !outcome, exchange);
  if (outcome ? match(condition, m_LogicalOr(m_Value(left), m_Value(right)))
              : match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))) {
    return follows_from_success(left, outcome, exchange) ||
           follows_from_success(right, outcome, exchange);
  }
  const auto* test = dyn_cast<CmpInst>(condition);
  if (test == nullptr || !test->isEquality()) return outcome && is_field(condition, exchange, 1);
  return asks_if_equal(*test) == outcome && any_of(seq(2U), [&](unsigned side) {
           return is_field(test->getOperand(side), exchange, 0) &&
                  without_bit_casts(test->getOperand(1 - side)) ==
                      without_bit_casts(exchange.getCompareOperand());
         });
}

/// Whether each iteration after the first expects what the loop has last seen at the address.
bool expects_what_it_saw(const AtomicCmpXchgInst& exchange, const Loop& loop) {
  const auto carried = [&](const Value* value) {
    value = without_bit_casts(value);
    const auto* phi = dyn_cast<PHINode>(value);
    return phi != nullptr && phi->getParent() == loop.getHeader()
               ? without_bit_casts(phi->getIncomingValueForBlock(loop.getLoopLatch()))
               : value;
  };
  const Value* expected = carried(exchange.getCompareOperand());
  if (const auto* field = dyn_cast<ExtractValueInst>(expected))
    return carried(field->getAggregateOperand()) == &exchange;
  const auto* load = dyn_cast<LoadInst>(expected);
  return load != nullptr && loop.contains(load) &&
         load->getPointerOperand() == exchange.getPointerOperand();
}

/// A loop that retries a compare-and-swap until it succeeds lets some lane through each time.
bool is_lock_free(const Loop& loop, const CanonicalCfg& cfg) {
  SmallVector<const AtomicCmpXchgInst*> exchanges;
  SmallVector<const BranchInst*> exits;
  for (const BasicBlock* block : loop.blocks()) {
    if (!cfg.dominators().dominates(block, loop.getLoopLatch())) continue;
    for (const Instruction& instruction : *block) {
      if (const auto* found = dyn_cast<AtomicCmpXchgInst>(&instruction)) exchanges.push_back(found);
    }
    if (isa<BranchInst>(block->getTerminator()) && loop.isLoopExiting(block))
      exits.push_back(cast<BranchInst>(block->getTerminator()));
  }
  return any_of(exchanges, [&](const AtomicCmpXchgInst* exchange) {
    return expects_what_it_saw(*exchange, loop) && any_of(exits, [&](const BranchInst* exit) {
             return follows_from_success(exit->getCondition(),
                                         !loop.contains(exit->getSuccessor(0)), *exchange);
           });
  });
}

/// The float sum `while ((rest = xchg(p, xchg(p, 0) + rest)) != 0)`. Whichever lane is the first at
/// the second exchange finds what the first exchange has left, and is done.
bool is_sum_by_exchanges(const Loop& loop) {
  if (loop.getNumBlocks() != 1) return false;
  SmallVector<const AtomicRMWInst*, 2> exchanges;
  for (const Instruction& instruction : *loop.getHeader()) {
    if (!instruction.mayWriteToMemory()) continue;
    const auto* update = dyn_cast<AtomicRMWInst>(&instruction);
    if (update == nullptr || update->getOperation() != AtomicRMWInst::Xchg) return false;
    exchanges.push_back(update);
  }
  const auto is_zero = [](const Value* value) {
    return isa<Constant>(value) && cast<Constant>(value)->isNullValue();
  };
  const auto* branch = dyn_cast<BranchInst>(loop.getHeader()->getTerminator());
  if (exchanges.size() != 2 || branch == nullptr || !branch->isConditional() ||
      exchanges[0]->getPointerOperand() != exchanges[1]->getPointerOperand() ||
      !is_zero(exchanges[0]->getValOperand()))
    return false;
  const auto* test = dyn_cast<CmpInst>(branch->getCondition());
  return test != nullptr && test->isEquality() && is_zero(test->getOperand(1)) &&
         without_bit_casts(test->getOperand(0)) == exchanges[1] &&
         !loop.contains(branch->getSuccessor(asks_if_equal(*test) ? 0 : 1));
}

class SpinWaitFinder {
 public:
  SpinWaitFinder(Function& function, const CanonicalCfg& cfg, const Uniformity& uniformity,
                 bool distinct_buffers)
      : cfg_(cfg), uniformity_(uniformity), distinct_buffers_(distinct_buffers) {
    const PostDominatorTree post_dominators(function);
    for (const BasicBlock& block : function) {
      for (const Instruction& instruction : block) {
        if (is_write(instruction)) writes_.push_back(&instruction);
        if (is_barrier(instruction) && kind_of(instruction) == BarrierKind::group)
          barriers_.push_back(&instruction);
      }
      const DomTreeNode* join = post_dominators[&block]->getIDom();
      for (const BasicBlock* next : successors(&block)) {
        for (const DomTreeNode* at = post_dominators[next]; at != join; at = at->getIDom())
          deciders_[at->getBlock()].push_back(block.getTerminator());
      }
    }
  }

  [[nodiscard]] bool may_wait(const Loop& loop) const {
    if (is_lock_free(loop, cfg_) || is_sum_by_exchanges(loop)) return false;
    const bool has_fence = any_of(
        loop.blocks(), [](const BasicBlock* block) { return any_of(*block, IsaPred<FenceInst>); });
    return any_of(exit_slice(loop), [&](const Instruction* read) {
      const bool is_marked = read->isAtomic() || read->isVolatile();
      if (!isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(read) || !(is_marked || has_fence) ||
          is_private(address_of(*read)))
        return false;
      return any_of(writes_, [&](const Instruction* write) {
        return !pull_the_same_way(*read, *write) && !is_done_before(*write, loop) &&
               may_overlap(*read, *write, distinct_buffers_ || !is_marked);
      });
    });
  }

 private:
  /// The instructions in a loop that bear on when it ends: by value, by branch, or by way of
  /// private memory.
  [[nodiscard]] SmallSetVector<const Instruction*, 32> exit_slice(const Loop& loop) const {
    SmallSetVector<const Instruction*, 32> slice;
    const auto add = [&](const Value* value) {
      const auto* instruction = dyn_cast<Instruction>(value);
      if (instruction != nullptr && loop.contains(instruction)) slice.insert(instruction);
    };
    for (const BasicBlock* block : loop.blocks()) {
      if (loop.isLoopExiting(block)) add(block->getTerminator());
    }
    for (std::size_t at = 0; at < slice.size(); ++at) {
      const Instruction& step = *slice[at];
      for_each(step.operand_values(), add);
      for_each(deciders_.lookup(step.getParent()), add);
      if (const auto* phi = dyn_cast<PHINode>(&step)) {
        for (const Use& input : phi->incoming_values()) {
          if (const BasicBlock* head = head_of_arm(*phi, input)) {
            for_each(deciders_.lookup(head), add);
          } else {
            add(phi->getIncomingBlock(input)->getTerminator());
          }
        }
      } else if (isa<LoadInst>(step) && is_private(address_of(step))) {
        for (const Instruction* write : writes_) {
          if (loop.contains(write) && may_overlap(step, *write, true)) add(write);
        }
      }
    }
    return slice;
  }

  /// The first block of the largest region that gives a phi this input and no other, so that no
  /// branch within it bears on the phi. Null if there is none.
  [[nodiscard]] const BasicBlock* head_of_arm(const PHINode& phi, const Use& input) const {
    constexpr unsigned most_inputs = 32;
    if (phi.getNumIncomingValues() > most_inputs) return nullptr;
    const DominatorTree& dominators = cfg_.dominators();
    const BasicBlock* head = nullptr;
    for (const DomTreeNode* at = dominators[phi.getIncomingBlock(input)];
         at != nullptr && !dominators.dominates(at->getBlock(), phi.getParent());
         at = at->getIDom()) {
      const auto differs = [&](const Use& other) {
        return other != input.get() &&
               dominators.dominates(at->getBlock(), phi.getIncomingBlock(other));
      };
      if (any_of(phi.incoming_values(), differs)) break;
      head = at->getBlock();
    }
    return head;
  }

  /// Whether every lane that will make the write has done so when one reaches the loop.
  [[nodiscard]] bool is_done_before(const Instruction& write, const Loop& loop) const {
    const DominatorTree& dominators = cfg_.dominators();
    if (loop.getOutermostLoop()->contains(&write)) return false;
    return dominators.dominates(write.getParent(), loop.getHeader()) ||
           any_of(barriers_, [&](const Instruction* barrier) {
             return !uniformity_.is_partial(barrier->getParent()) &&
                    dominators.dominates(barrier->getParent(), loop.getHeader()) &&
                    !isPotentiallyReachable(barrier, &write, nullptr, &dominators, &cfg_.loops());
           });
  }

  const CanonicalCfg& cfg_;
  const Uniformity& uniformity_;
  bool distinct_buffers_;
  std::vector<const Instruction*> barriers_;
  std::vector<const Instruction*> writes_;
  /// The branches on which each block is control dependent.
  DenseMap<const BasicBlock*, SmallVector<const Instruction*, 2>> deciders_;
};

}  // namespace

bool may_spin_wait(const CanonicalCfg& cfg, const Uniformity& uniformity, bool distinct_buffers) {
  Function& function = *cfg.order().front()->getParent();
  if (cfg.loops().empty() || none_of(instructions(function), [](const Instruction& instruction) {
        return instruction.isAtomic() || instruction.isVolatile();
      }))
    return false;
  const SpinWaitFinder finder(function, cfg, uniformity, distinct_buffers);
  // If all lanes enter and leave a loop together, none is held up elsewhere.
  return any_of(cfg.loops().getLoopsInPreorder(), [&](const Loop* loop) {
    return uniformity.is_partial(loop->getHeader()) && finder.may_wait(*loop);
  });
}

}  // namespace surefoot::compiler
