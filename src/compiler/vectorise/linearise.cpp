// Masks and phis are held in variables while the branches change, and made SSA values again last.

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ProfDataUtils.h>

#include "compiler/analysis/linearisation_plan.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/vectorise/wave_ops.hpp"
#include "compiler/vectorise/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// The odds that the source gives for entering a block, or null. They keep spills off the usual
/// path.
MDNode* odds_of_entering(const BasicBlock& block) {
  const BasicBlock* before = block.getSinglePredecessor();
  SmallVector<std::uint32_t, 2> weights;
  if (before == nullptr || !extractBranchWeights(*before->getTerminator(), weights)) return nullptr;
  if (before->getTerminator()->getSuccessor(0) != &block) std::swap(weights[0], weights[1]);
  return MDBuilder(block.getContext()).createBranchWeights(weights);
}

class Lineariser {
 public:
  Lineariser(Function& function, const Job& job)
      : function_(function),
        job_(job),
        flow_(function),
        uniformity_(flow_, Among::wave),
        route_(flow_, uniformity_),
        builder_(function.getContext()) {}

  void run() {
    for (BasicBlock* block : flow_.order()) prepare(block);
    for (BasicBlock* block : flow_.order()) enter(block);
    for (BasicBlock* block : flow_.order()) leave(block);
    for (BasicBlock* block : flow_.order()) {
      for (PHINode& phi : make_early_inc_range(block->phis())) {
        builder_.SetInsertPoint(block, block->getFirstNonPHIIt());
        phi.replaceAllUsesWith(load(phis_.at(&phi)));
        phi.eraseFromParent();
      }
    }
    repair_dominance();
    for (const auto& [loop, variable, value] : resets_) {
      builder_.SetInsertPoint(start_of(loop));
      builder_.CreateStore(value, variable);
    }
    promote(function_, variables_);
  }

 private:
  struct Added {
    AllocaInst* mask = nullptr;  ///< If the block owns one.
    AllocaInst* going_round =
        nullptr;                     ///< For a divergent loop's header: the next iteration's mask.
    BasicBlock* entrance = nullptr;  ///< The block itself, or the test that may skip it.
    BasicBlock* loop_end = nullptr;
    MDNode* odds = nullptr;
    Value* active = nullptr;
  };

  /// A variable gets this value at the start of each iteration of `loop`, or of the function.
  struct Reset {
    const Loop* loop;
    AllocaInst* variable;
    Constant* value;
  };

  BasicBlock* new_block(const char* name, BasicBlock* before) {
    return BasicBlock::Create(function_.getContext(), name, &function_, before);
  }

  AllocaInst* new_variable(Type* type, const Twine& name) {
    return variables_.emplace_back(create_variable(function_, type, name));
  }

  AllocaInst* new_variable(const Loop* loop, Constant* initial, const Twine& name) {
    resets_.push_back({loop, new_variable(initial->getType(), name), initial});
    return variables_.back();
  }

  Instruction* start_of(const Loop* loop) const {
    return &*(loop != nullptr ? loop->getHeader() : &function_.getEntryBlock())
                 ->getFirstNonPHIOrDbgOrAlloca();
  }

  Value* load(AllocaInst* variable) {
    return builder_.CreateLoad(variable->getAllocatedType(), variable);
  }

  void prepare(BasicBlock* block) {
    const LinearisationPlan::Stop& stop = route_.at(block);
    const Loop* loop = flow_.loop_of(block);
    const bool is_header = flow_.loops().isLoopHeader(block);
    Added& added = added_[block];
    added.odds = odds_of_entering(*block);
    added.entrance = stop.skip_to.block != nullptr ? new_block("if_any", block) : block;
    if (stop.after_loop.block != nullptr)
      added.loop_end = new_block("while_any", block->getNextNode());
    if (stop.mask_owner == block && is_header) {
      added.mask = new_variable(builder_.getInt1Ty(), "in_loop");
      added.going_round = new_variable(loop, builder_.getFalse(), "going_round");
    } else if (stop.mask_owner == block) {
      added.mask = new_variable(loop, builder_.getFalse(), "mask");
    }
    for (PHINode& phi : block->phis()) {
      phis_[&phi] = is_header ? new_variable(phi.getType(), phi.getName())
                              : new_variable(loop, PoisonValue::get(phi.getType()), phi.getName());
      if (!is_header && uniformity_.is_join(block)) choose_default(phi);
    }
  }

  /// A join's variable starts as the commonest input that is known before the lanes part. The edges
  /// that bring that input, which are those that leave a variable alone, then cost nothing.
  void choose_default(PHINode& phi) {
    const DominatorTree& dominators = flow_.dominators();
    const DomTreeNode* above = dominators[phi.getParent()]->getIDom();
    while (flow_.loop_of(above->getBlock()) != flow_.loop_of(phi.getParent()))
      above = above->getIDom();
    Instruction* parting = above->getBlock()->getTerminator();
    std::ptrdiff_t most = 0;
    for (const Use& input : phi.incoming_values()) {
      const auto edges = count(phi.incoming_values(), input.get());
      if (edges <= most || isa<UndefValue>(input) || !dominators.dominates(input.get(), parting))
        continue;
      most = edges;
      defaults_[&phi] = input.getOperandNo();
    }
    if (most == 0) return;
    builder_.SetInsertPoint(parting);
    builder_.CreateStore(phi.getIncomingValue(defaults_.at(&phi)), phis_.at(&phi));
  }

  /// Without barriers, an ordinary branch has already taken care of lanes that have no item.
  Value* lanes_with_items() {
    if (!job_.has_partial_waves() || !has_barriers(function_)) return builder_.getTrue();
    const Item item(function_);
    return builder_.CreateICmpULT(item.field(Field::local_id, 0), item.local_size(job_.facts, 0),
                                  "has_item");
  }

  void enter(BasicBlock* block) {
    const LinearisationPlan::Stop& stop = route_.at(block);
    Added& added = added_.find(block)->second;
    AllocaInst* mask = added_.at(stop.mask_owner).mask;
    builder_.SetInsertPoint(&*block->getFirstNonPHIOrDbgOrAlloca());
    if (block->isEntryBlock()) builder_.CreateStore(lanes_with_items(), mask);
    added.active = load(mask);
    create_mark(builder_, Mark::active, added.active);
    if (added.entrance != block) {
      builder_.SetInsertPoint(added.entrance);
      builder_.CreateCondBr(create_mark(builder_, Mark::any, load(mask)), block, find(stop.skip_to),
                            added.odds);
    }
    if (added.loop_end != nullptr) {
      BasicBlock* header = flow_.loop_of(block)->getHeader();
      builder_.SetInsertPoint(added.loop_end);
      Value* going_round = load(added_.at(header).going_round);
      builder_.CreateStore(going_round, added_.at(header).mask);
      builder_.CreateCondBr(create_mark(builder_, Mark::any, going_round), header,
                            find(stop.after_loop));
    }
  }

  BasicBlock* find(LinearisationPlan::Place place) const {
    return place.is_loop_end ? added_.at(place.block).loop_end : added_.at(place.block).entrance;
  }

  void leave(BasicBlock* block) {
    auto* branch = dyn_cast<BranchInst>(block->getTerminator());
    if (branch == nullptr) return;
    const LinearisationPlan::Stop& stop = route_.at(block);
    Value* active = added_.at(block).active;
    builder_.SetInsertPoint(branch);
    if (branch->isUnconditional()) {
      send(block, branch->getSuccessor(0), active, !stop.may_be_idle);
      branch->setSuccessor(0, find(stop.next[0]));
    } else if (uniformity_.varies(branch)) {
      Value* condition = branch->getCondition();
      for (unsigned side = 0; side < 2; ++side) {
        if (side == 1) condition = builder_.CreateNot(condition);
        // Unlike `and`, this ignores a condition that is poison in a lane that is not active.
        send(block, branch->getSuccessor(side), builder_.CreateLogicalAnd(active, condition),
             false);
      }
      builder_.CreateBr(find(stop.next[0]));
      branch->eraseFromParent();
    } else {
      for (unsigned side = 0; side < 2; ++side) {
        builder_.SetInsertPoint(new_block("edge", block->getNextNode()));
        send(block, branch->getSuccessor(side), active, true);
        branch->setSuccessor(side, builder_.GetInsertBlock());
        builder_.CreateBr(find(stop.next[side]));
      }
    }
  }

  /// Notes that `lanes` take an edge, and gives them their inputs to the phis at its end.
  void send(BasicBlock* from, BasicBlock* to, Value* lanes, bool has_lanes) {
    const Added& target = added_.at(to);
    const bool to_header = flow_.loops().isLoopHeader(to);
    if (target.mask != nullptr && to_header) {
      builder_.CreateStore(lanes,
                           flow_.index(to) <= flow_.index(from) ? target.going_round : target.mask);
    } else if (target.mask != nullptr) {
      builder_.CreateStore(builder_.CreateOr(load(target.mask), lanes), target.mask);
    }
    for (PHINode& phi : to->phis()) {
      AllocaInst* variable = phis_.at(&phi);
      Value* input = phi.getIncomingValueForBlock(from);
      const auto usual = defaults_.find(&phi);
      if (usual != defaults_.end() && input == phi.getIncomingValue(usual->second)) continue;
      if (uniformity_.is_join(to)) {
        input = builder_.CreateSelect(lanes, input, load(variable));
      } else if (!to_header && !has_lanes) {
        input =
            builder_.CreateSelect(create_mark(builder_, Mark::any, lanes), input, load(variable));
      }
      builder_.CreateStore(input, variable);
    }
  }

  /// The wave can now pass a block by and still reach a use of its values, with no lane active.
  void repair_dominance() {
    const DominatorTree dominators(function_);
    const auto is_far = [&](const Use& use) {
      const BasicBlock* defined_in = cast<Instruction>(use.get())->getParent();
      return !dominators.dominates(defined_in, block_of(use));
    };
    for (BasicBlock* block : flow_.order()) {
      for (Instruction* value : to_vector(make_pointer_range(*block))) {
        if (none_of(value->uses(), is_far)) continue;
        variables_.push_back(demote(*value, is_far));
        resets_.push_back(
            {flow_.loop_of(block), variables_.back(), PoisonValue::get(value->getType())});
      }
    }
  }

  Function& function_;
  const Job& job_;
  const Flow flow_;
  const Uniformity uniformity_;
  const LinearisationPlan route_;
  IRBuilder<> builder_;
  DenseMap<const BasicBlock*, Added> added_;
  DenseMap<const PHINode*, AllocaInst*> phis_;
  DenseMap<const PHINode*, unsigned> defaults_;  ///< The number of an input.
  std::vector<AllocaInst*> variables_;
  std::vector<Reset> resets_;
};

}  // namespace

Result<void> linearise(Module& module, Job& job) {
  Lineariser(subject(module), job).run();
  // This only folds values, so each block keeps its mask. Twice, for the phis of loops.
  return run_llvm_passes(module, job.options.level, "function(instsimplify,instsimplify)");
}

}  // namespace surefoot::compiler
