#include "compiler/vectorise/refill.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

#include "compiler/analysis/item_order.hpp"
#include "compiler/vectorise/wave_ops.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

bool scrambles(const Instruction& instruction) {
  if (!instruction.getType()->isIntegerTy() || instruction.getType()->getIntegerBitWidth() < 32)
    return false;
  const unsigned operation = instruction.getOpcode();
  if (operation != Instruction::Xor && operation != Instruction::Mul) return false;
  const auto* constant = dyn_cast<ConstantInt>(instruction.getOperand(1));
  return operation == Instruction::Xor ? constant == nullptr
                                       : constant != nullptr && !constant->getValue().isIntN(14);
}

}  // namespace

bool ends_at_random(const Loop& loop, const Uniformity& uniformity) {
  SmallVector<BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  SmallSetVector<const Instruction*, 32> causes;
  for (const BasicBlock* block : exiting) causes.insert(block->getTerminator());
  for (std::size_t at = 0; at < causes.size(); ++at) {
    if (scrambles(*causes[at])) return true;
    for (const Value* operand : causes[at]->operand_values()) {
      const auto* cause = dyn_cast<Instruction>(operand);
      if (cause != nullptr && loop.contains(cause) && uniformity.varies(cause))
        causes.insert(cause);
    }
  }
  return false;
}

bool may_loop_over_row(Module& module, const Compilation& compilation,
                       const Uniformity& uniformity) {
  const unsigned row = compilation.facts.local_size[0];
  if ((row != 0 && row < 4 * compilation.shape.lanes) || !may_reorder_items(module, compilation))
    return false;
  // Private arrays are laid out for lanes that keep in step.
  return none_of(instructions(kernel_function(module)), [&](const Instruction& instruction) {
    return isa<AllocaInst>(instruction) || is_barrier(instruction) || is_vote(&instruction) ||
           (instruction.mayWriteToMemory() && !uniformity.varies(&instruction));
  });
}

void loop_over_row(Function& item, Compilation& compilation) {
  const ImplicitArgs implicit(item);
  Argument* first = implicit.field(Field::local_id, 0);
  const std::vector<ReturnInst*> returns = all_of_kind<ReturnInst>(item);
  BasicBlock* entry = &item.getEntryBlock();
  BasicBlock* start = entry->splitBasicBlock(entry->begin(), "item");
  IRBuilder<> builder(start, start->begin());
  PHINode* id = builder.CreatePHI(first->getType(), 2, "own_id");
  first->replaceAllUsesWith(id);
  id->addIncoming(first, entry);

  BasicBlock* next = BasicBlock::Create(item.getContext(), "next_item", &item);
  BasicBlock* end = BasicBlock::Create(item.getContext(), "row_end", &item);
  for (ReturnInst* done : returns) {
    BranchInst::Create(next, done->getParent());
    done->eraseFromParent();
  }
  builder.SetInsertPoint(next);
  Value* later = builder.CreateAdd(id, ConstantInt::get(id->getType(), compilation.shape.lanes));
  id->addIncoming(later, next);
  builder.CreateCondBr(builder.CreateICmpULT(later, implicit.local_size(compilation.facts, 0)),
                       start, end);
  builder.SetInsertPoint(end);
  builder.CreateRetVoid();
  compilation.wave_takes_row = true;
}

}  // namespace surefoot::compiler
