// Where each item walks along a row of its own, every iteration is a gather. Unrolled, a few
// iterations' accesses are neighbours, and `join_fields` makes one of them.

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "compiler/analysis/row_walks.hpp"
#include "compiler/vectorise/access.hpp"
#include "compiler/vectorise/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

constexpr unsigned piece_bytes = 16;
constexpr unsigned most_copies = 8;
/// Each joined access is a few instructions for every lane.
constexpr std::size_t most_walks = 24;

struct Walk {
  Instruction* access;
  int step;
};

/// Computes in the preheader what a value is in the loop's first iteration.
Value* first_value(Value* value, const Loop& loop) {
  if (loop.isLoopInvariant(value)) return value;
  if (auto* phi = dyn_cast<PHINode>(value))
    return phi->getIncomingValueForBlock(loop.getLoopPreheader());
  Instruction* copy = cast<Instruction>(value)->clone();
  for (Use& operand : copy->operands()) operand.set(first_value(operand, loop));
  copy->insertBefore(loop.getLoopPreheader()->getTerminator());
  return copy;
}

/// Makes each address the start of its row plus a counter, which all lanes share.
void count_along_rows(const Loop& loop, ArrayRef<Walk> walks) {
  IRBuilder<> builder(&loop.getHeader()->front());
  std::map<int, PHINode*> counters;
  DenseMap<Value*, Value*> starts;
  for (const auto& [access, step] : walks) {
    PHINode*& counter = counters[step];
    if (counter == nullptr) {
      builder.SetInsertPoint(&loop.getHeader()->front());
      counter = builder.CreatePHI(builder.getInt64Ty(), 2);
      builder.SetInsertPoint(loop.getLoopLatch()->getTerminator());
      counter->addIncoming(builder.getInt64(0), loop.getLoopPreheader());
      counter->addIncoming(builder.CreateNSWAdd(counter, builder.getInt64(step)),
                           loop.getLoopLatch());
    }
    Use& pointer = access->getOperandUse(isa<LoadInst>(access) ? 0 : 1);
    Value*& start = starts[pointer.get()];
    if (start == nullptr) start = first_value(pointer, loop);
    auto* address =
        GetElementPtrInst::CreateInBounds(builder.getInt8Ty(), start, counter, "", access);
    address->setMetadata(row_metadata, MDNode::get(access->getContext(), {}));
    pointer.set(address);
  }
}

std::vector<std::pair<BasicBlock*, std::vector<Walk>>> find_walks(Function& function,
                                                                  const Compilation& compilation) {
  const CanonicalCfg cfg(function);
  const Uniformity uniformity(cfg, UniformityScope::wave);
  const Strides strides(cfg, uniformity, compilation.shape.lanes, true);
  std::vector<std::pair<BasicBlock*, std::vector<Walk>>> found;
  std::size_t count = 0;
  for (BasicBlock* block : cfg.order()) {
    std::vector<Walk> walks;
    for (Instruction& access : *block) {
      if (!isa<LoadInst, StoreInst>(access) ||
          !uniformity.varies(getLoadStorePointerOperand(&access)) ||
          pattern_of(access, strides) != AccessPattern::scattered) {
        continue;
      }
      if (const auto step = row_step(access, cfg.loop_of(block))) walks.push_back({&access, *step});
    }
    count += walks.size();
    if (!walks.empty() && count <= most_walks) found.emplace_back(block, std::move(walks));
  }
  return found;
}

}  // namespace

Result<void> unroll_rows(Module& module, Compilation& compilation) {
  if (!compilation.facts.small || compilation.lock_step.is_needed) return {};
  Function& function = kernel_function(module);
  const auto found = find_walks(function, compilation);
  if (found.empty()) return {};
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  AssumptionCache assumptions(function);
  const TargetLibraryInfoImpl functions;
  TargetLibraryInfo library(functions);
  ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  const TargetTransformInfo costs(module.getDataLayout());
  bool has_unrolled = false;
  for (const auto& [block, walks] : found) {
    Loop* loop = loops.getLoopFor(block);
    if (!loop->isLoopSimplifyForm() || !evolution.hasLoopInvariantBackedgeTakenCount(loop))
      continue;
    unsigned copies = 1;
    for (const Walk& walk : walks) copies = std::max(copies, piece_bytes / std::abs(walk.step));
    count_along_rows(*loop, walks);
    evolution.forgetLoop(loop);
    formLCSSARecursively(*loop, dominators, &loops, &evolution);
    const UnrollLoopOptions options{
        .Count = std::min(copies, most_copies),
        .Runtime =
            evolution.getSmallConstantTripMultiple(loop) % std::min(copies, most_copies) != 0,
        .AllowExpensiveTripCount = true};
    has_unrolled |= UnrollLoop(loop, options, &loops, &evolution, &dominators, &assumptions, &costs,
                               nullptr, true) != LoopUnrollResult::Unmodified;
  }
  if (has_unrolled) compilation.notes.emplace_back("rows in pieces");
  return {};
}

}  // namespace surefoot::compiler
