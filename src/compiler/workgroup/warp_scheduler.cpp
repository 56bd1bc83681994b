#include "compiler/workgroup/warp_scheduler.hpp"

#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

WarpScheduler::WarpScheduler(IRBuilder<>& builder, Group group, std::vector<AllocaInst*>& variables)
    : builder_(builder),
      group_(std::move(group)),
      entry_(block("schedule")),
      dispatch_(block("dispatch")) {
  const auto variable = [&](Type* type, const char* name) {
    return variables.emplace_back(create_variable(*entry_->getParent(), type, name));
  };
  first_item_ = variable(group_.sizes[0]->getType(), "first_item");
  turn_is_new_ = variable(builder.getInt1Ty(), "turn_is_new");
  barrier_open_ = variable(builder.getInt1Ty(), "barrier_open");
  any_yielded_ = variable(builder.getInt1Ty(), "any_yielded");
  any_blocked_ = variable(builder.getInt1Ty(), "any_blocked");

  builder_.SetInsertPoint(entry_);
  const auto& [x, y, z] = group_.sizes;
  items_ = builder_.CreateMul(builder_.CreateMul(x, y), z);
  emit_loop(builder_, items_, group_.lanes, [&](Value* item) {
    builder_.CreateStore(builder_.getInt32(0), group_.waits_at(wave_of(item)));
  });
  builder_.CreateStore(builder_.getFalse(), barrier_open_);
  emit_turns();
}

BasicBlock* WarpScheduler::block(const char* name) {
  return BasicBlock::Create(builder_.getContext(), name, group_.starts.front()->getParent());
}

Value* WarpScheduler::load(AllocaInst* variable) {
  return builder_.CreateLoad(variable->getAllocatedType(), variable);
}

Value* WarpScheduler::index(unsigned number) {
  return ConstantInt::get(group_.sizes[0]->getType(), number);
}

Value* WarpScheduler::wave_of(Value* item) {
  return builder_.CreateZExt(builder_.CreateUDiv(item, index(group_.lanes)), builder_.getInt64Ty());
}

/// `body` gets the linear local id of each wave's first item.
void WarpScheduler::for_each_wave_of_warp(function_ref<void(Value*)> body) {
  Value* first = load(first_item_);
  Value* count = index(group_.warp_width);
  const auto* known = dyn_cast<ConstantInt>(items_);
  if (group_.lanes < group_.warp_width &&
      (known == nullptr || known->getZExtValue() % group_.warp_width != 0)) {
    count =
        builder_.CreateBinaryIntrinsic(Intrinsic::umin, count, builder_.CreateSub(items_, first));
  }
  emit_loop(builder_, count, group_.lanes,
            [&](Value* offset) { body(builder_.CreateAdd(first, offset, "", true, true)); });
}

void WarpScheduler::emit_turns() {
  BasicBlock* round = block("round");
  BasicBlock* turn = block("turn");
  BasicBlock* turn_end = block("turn_end");
  BasicBlock* round_end = block("round_end");
  builder_.CreateBr(round);

  builder_.SetInsertPoint(round);
  builder_.CreateStore(index(0), first_item_);
  builder_.CreateStore(builder_.getFalse(), any_yielded_);
  builder_.CreateStore(builder_.getFalse(), any_blocked_);
  builder_.CreateBr(turn);

  builder_.SetInsertPoint(turn);
  builder_.CreateStore(builder_.getTrue(), turn_is_new_);
  builder_.CreateStore(builder_.getInt32(group_.kinds.size()), group_.next);
  for_each_wave_of_warp([&](Value* item) {
    Value* region = builder_.CreateLoad(builder_.getInt32Ty(), group_.waits_at(wave_of(item)));
    builder_.CreateStore(builder_.CreateBinaryIntrinsic(Intrinsic::umin, load(group_.next), region),
                         group_.next);
  });
  builder_.CreateBr(dispatch_);
  emit_dispatch(turn_end);

  builder_.SetInsertPoint(turn_end);
  Value* following = builder_.CreateAdd(load(first_item_), index(group_.warp_width));
  builder_.CreateStore(following, first_item_);
  builder_.CreateCondBr(builder_.CreateICmpULT(following, items_), turn, round_end);

  builder_.SetInsertPoint(round_end);
  builder_.CreateStore(builder_.CreateNot(load(any_yielded_)), barrier_open_);
  builder_.CreateCondBr(builder_.CreateOr(load(any_yielded_), load(any_blocked_)), round,
                        group_.starts.back());
}

void WarpScheduler::emit_dispatch(BasicBlock* turn_end) {
  const auto stop = [&](const char* name, AllocaInst* reason) {
    builder_.SetInsertPoint(block(name));
    builder_.CreateStore(builder_.getTrue(), reason);
    builder_.CreateBr(turn_end);
    return builder_.GetInsertBlock();
  };
  BasicBlock* yielded = stop("yielded", any_yielded_);
  BasicBlock* blocked = stop("blocked", any_blocked_);
  builder_.SetInsertPoint(dispatch_);
  SwitchInst* dispatch = builder_.CreateSwitch(load(group_.next), turn_end);
  for (const auto [number, kind] : enumerate(group_.kinds)) {
    BasicBlock* target = group_.starts[number];
    if (kind != BarrierKind::warp) {
      builder_.SetInsertPoint(block("gate"));
      Value* passes = load(turn_is_new_);
      if (kind == BarrierKind::group) passes = builder_.CreateAnd(passes, load(barrier_open_));
      builder_.CreateCondBr(passes, target, kind == BarrierKind::group ? blocked : yielded);
      target = builder_.GetInsertBlock();
    }
    dispatch->addCase(builder_.getInt32(number), target);
  }
}

void WarpScheduler::emit_region(function_ref<void(Value*, std::array<Value*, 3>)> body) {
  builder_.CreateStore(builder_.getFalse(), turn_is_new_);
  for_each_wave_of_warp([&](Value* item) {
    std::array<Value*, 3> ids{item, index(0), index(0)};
    for (unsigned axis = 0; axis < 2; ++axis) {
      const auto is_one = [&](const Value* size) { return size == index(1); };
      if (all_of(drop_begin(group_.sizes, axis + 1), is_one)) break;
      ids[axis + 1] = builder_.CreateUDiv(ids[axis], group_.sizes[axis]);
      ids[axis] = builder_.CreateURem(ids[axis], group_.sizes[axis]);
    }
    body(wave_of(item), ids);
  });
  builder_.CreateBr(dispatch_);
}

}  // namespace surefoot::compiler
