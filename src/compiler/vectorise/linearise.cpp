// Masks and phis are held in variables while the branches change, and made SSA values again last.

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ProfDataUtils.h>

#include "compiler/analysis/linearisation_plan.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/vectorise/passes.hpp"
#include "compiler/vectorise/wave_ops.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// The odds that the source gives for entering a block, or null. They keep spills off the usual
/// path.
MDNode* entry_weights(const BasicBlock& block) {
  const BasicBlock* before = block.getSinglePredecessor();
  SmallVector<std::uint32_t, 2> weights;
  if (before == nullptr || !extractBranchWeights(*before->getTerminator(), weights)) return nullptr;
  if (before->getTerminator()->getSuccessor(0) != &block) std::swap(weights[0], weights[1]);
  return MDBuilder(block.getContext()).createBranchWeights(weights);
}

class Lineariser {
 public:
  Lineariser(Function& function, const Compilation& compilation)
      : function_(function),
        compilation_(compilation),
        cfg_(function),
        uniformity_(cfg_, UniformityScope::wave),
        plan_(cfg_, uniformity_),
        builder_(function.getContext()) {}

  void run() {
    for (BasicBlock* block : cfg_.order()) prepare(block);
    for (BasicBlock* block : cfg_.order()) enter(block);
    for (BasicBlock* block : cfg_.order()) leave(block);
    for (BasicBlock* block : cfg_.order()) {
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
  struct BlockState {
    AllocaInst* mask = nullptr;  ///< If the block owns one.
    AllocaInst* backedge_mask =
        nullptr;                     ///< For a divergent loop's header: the next iteration's mask.
    BasicBlock* entrance = nullptr;  ///< The block itself, or the test that may skip it.
    BasicBlock* loop_end = nullptr;
    MDNode* weights = nullptr;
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
    const LinearisationPlan::BlockPlan& planned = plan_.at(block);
    const Loop* loop = cfg_.loop_of(block);
    const bool is_header = cfg_.loops().isLoopHeader(block);
    BlockState& state = states_[block];
    state.weights = entry_weights(*block);
    state.entrance = planned.skip_to.block != nullptr ? new_block("if_any", block) : block;
    if (planned.after_loop.block != nullptr)
      state.loop_end = new_block("while_any", block->getNextNode());
    if (planned.mask_owner == block && is_header) {
      state.mask = new_variable(builder_.getInt1Ty(), "in_loop");
      state.backedge_mask = new_variable(loop, builder_.getFalse(), "going_round");
    } else if (planned.mask_owner == block) {
      state.mask = new_variable(loop, builder_.getFalse(), "mask");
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
    const DominatorTree& dominators = cfg_.dominators();
    const DomTreeNode* above = dominators[phi.getParent()]->getIDom();
    while (cfg_.loop_of(above->getBlock()) != cfg_.loop_of(phi.getParent()))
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
    if (!compilation_.has_partial_waves() || !has_barriers(function_)) return builder_.getTrue();
    const ImplicitArgs implicit(function_);
    return builder_.CreateICmpULT(implicit.field(Field::local_id, 0),
                                  implicit.local_size(compilation_.facts, 0), "has_item");
  }

  void enter(BasicBlock* block) {
    const LinearisationPlan::BlockPlan& planned = plan_.at(block);
    BlockState& state = states_.find(block)->second;
    AllocaInst* mask = states_.at(planned.mask_owner).mask;
    builder_.SetInsertPoint(&*block->getFirstNonPHIOrDbgOrAlloca());
    if (block->isEntryBlock()) builder_.CreateStore(lanes_with_items(), mask);
    state.active = load(mask);
    create_wave_op(builder_, WaveOp::active, state.active);
    if (state.entrance != block) {
      builder_.SetInsertPoint(state.entrance);
      builder_.CreateCondBr(create_wave_op(builder_, WaveOp::any, load(mask)), block,
                            find(planned.skip_to), state.weights);
    }
    if (state.loop_end != nullptr) {
      BasicBlock* header = cfg_.loop_of(block)->getHeader();
      builder_.SetInsertPoint(state.loop_end);
      Value* backedge_mask = load(states_.at(header).backedge_mask);
      builder_.CreateStore(backedge_mask, states_.at(header).mask);
      builder_.CreateCondBr(create_wave_op(builder_, WaveOp::any, backedge_mask), header,
                            find(planned.after_loop));
    }
  }

  BasicBlock* find(LinearisationPlan::Place place) const {
    return place.is_loop_end ? states_.at(place.block).loop_end : states_.at(place.block).entrance;
  }

  void leave(BasicBlock* block) {
    auto* branch = dyn_cast<BranchInst>(block->getTerminator());
    if (branch == nullptr) return;
    const LinearisationPlan::BlockPlan& planned = plan_.at(block);
    Value* active = states_.at(block).active;
    builder_.SetInsertPoint(branch);
    if (branch->isUnconditional()) {
      send(block, branch->getSuccessor(0), active, !planned.may_be_idle);
      branch->setSuccessor(0, find(planned.next[0]));
    } else if (uniformity_.varies(branch)) {
      Value* condition = branch->getCondition();
      for (unsigned side = 0; side < 2; ++side) {
        if (side == 1) condition = builder_.CreateNot(condition);
        // Unlike `and`, this ignores a condition that is poison in a lane that is not active.
        send(block, branch->getSuccessor(side), builder_.CreateLogicalAnd(active, condition),
             false);
      }
      builder_.CreateBr(find(planned.next[0]));
      branch->eraseFromParent();
    } else {
      for (unsigned side = 0; side < 2; ++side) {
        builder_.SetInsertPoint(new_block("edge", block->getNextNode()));
        send(block, branch->getSuccessor(side), active, true);
        branch->setSuccessor(side, builder_.GetInsertBlock());
        builder_.CreateBr(find(planned.next[side]));
      }
    }
  }

  /// Notes that `lanes` take an edge, and gives them their inputs to the phis at its end.
  void send(BasicBlock* from, BasicBlock* to, Value* lanes, bool has_lanes) {
    const BlockState& target = states_.at(to);
    const bool to_header = cfg_.loops().isLoopHeader(to);
    if (target.mask != nullptr && to_header) {
      builder_.CreateStore(lanes,
                           cfg_.index(to) <= cfg_.index(from) ? target.backedge_mask : target.mask);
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
        input = builder_.CreateSelect(create_wave_op(builder_, WaveOp::any, lanes), input,
                                      load(variable));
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
    for (BasicBlock* block : cfg_.order()) {
      for (Instruction* value : to_vector(make_pointer_range(*block))) {
        if (none_of(value->uses(), is_far)) continue;
        variables_.push_back(demote(*value, is_far));
        resets_.push_back(
            {cfg_.loop_of(block), variables_.back(), PoisonValue::get(value->getType())});
      }
    }
  }

  Function& function_;
  const Compilation& compilation_;
  const CanonicalCfg cfg_;
  const Uniformity uniformity_;
  const LinearisationPlan plan_;
  IRBuilder<> builder_;
  DenseMap<const BasicBlock*, BlockState> states_;
  DenseMap<const PHINode*, AllocaInst*> phis_;
  DenseMap<const PHINode*, unsigned> defaults_;  ///< The number of an input.
  std::vector<AllocaInst*> variables_;
  std::vector<Reset> resets_;
};

}  // namespace

Result<void> linearise(Module& module, Compilation& compilation) {
  Lineariser(kernel_function(module), compilation).run();
  // This only folds values, so each block keeps its mask. Twice, for the phis of loops.
  return run_llvm_passes(module, compilation.options.target, "function(instsimplify,instsimplify)");
}

}  // namespace surefoot::compiler
