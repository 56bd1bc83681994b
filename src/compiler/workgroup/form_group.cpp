// Barriers as continuations (Karrenberg and Hack). The code that can run between one barrier and
// the next is a region. Each is copied into a loop over the waves, and ends by naming the next.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/workgroup/passes.hpp"
#include "compiler/workgroup/split_barriers.hpp"
#include "compiler/workgroup/warp_scheduler.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// More private memory than this lives in the wave's record even if there is no barrier.
constexpr std::uint64_t most_stack_bytes = std::uint64_t{128} << 10;
/// Follows each private array in a record, since GPUs forgive small overruns.
constexpr std::uint64_t array_slack = 16;

class GroupBuilder {
 public:
  GroupBuilder(Function& item, Compilation& compilation)
      : compilation_(compilation),
        split_(split_at_barriers(item, compilation.lock_step.warp_width != 0)),
        finished_(split_.region_entries.size()),
        builder_(item.getContext()) {
    const unsigned first_id = ImplicitArgs(item).field(Field::local_id, 0)->getArgNo();
    const unsigned first_size = ImplicitArgs(item).field(Field::local_size, 0)->getArgNo();
    group_ = &with_more_parameters(item, {builder_.getPtrTy()});
    group_->setName("sf.group");
    for (unsigned axis = 0; axis < 3; ++axis) {
      ids_[axis] = group_->getArg(first_id + axis);
      sizes_[axis] = group_->getArg(first_size + axis);
      if (const std::uint32_t known = compilation.facts.local_size[axis]) {
        sizes_[axis] = ConstantInt::get(ids_[axis]->getType(), known);
      }
    }
  }

  void build() {
    lay_out_record();
    for (unsigned number = 0; number <= finished_; ++number) starts_.push_back(block("region"));
    next_ = variable(builder_.getInt32Ty(), "next");
    wave_ = variable(builder_.getInt64Ty(), "wave");
    if (const unsigned width = compilation_.lock_step.warp_width; width != 0 && finished_ > 1) {
      const auto waits_at = [this](Value* wave) {
        return builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), record_of(wave),
                                                   waits_at_offset_);
      };
      warps_.emplace(builder_,
                     WarpScheduler::Group{sizes_, width, compilation_.shape.lanes, waits_at, next_,
                                          starts_, split_.kinds},
                     variables_);
    }
    for (unsigned number = 0; number < finished_; ++number) emit_region(number);
    builder_.SetInsertPoint(starts_[finished_]);
    builder_.CreateRetVoid();

    group_->getEntryBlock().getTerminator()->setSuccessor(0, warps_ ? warps_->entry() : starts_[0]);
    EliminateUnreachableBlocks(*group_);
    for (const auto& [original, offset] : private_offsets_) original->eraseFromParent();
    promote(*group_, variables_);
  }

 private:
  /// Where a live value is while a wave runs, and where it is spilled at a barrier.
  struct Spill {
    AllocaInst* variable = nullptr;
    AllocaInst* shared = nullptr;
    std::uint64_t offset = 0;
  };

  struct Region {
    unsigned number = 0;
    SmallSetVector<BasicBlock*, 16> blocks;
    SmallSetVector<unsigned, 4> ends;
    std::vector<Value*> shared_values;  ///< As they were before the first wave ran.
    ValueToValueMapTy copies;
    Value* record = nullptr;
    BasicBlock* wave_end = nullptr;
  };

  BasicBlock* block(const char* name) {
    return BasicBlock::Create(group_->getContext(), name, group_);
  }

  AllocaInst* variable(Type* type, const char* name) {
    return variables_.emplace_back(create_variable(*group_, type, name));
  }

  std::uint64_t reserve(std::uint64_t size, Align alignment) {
    record_alignment_ = std::max(record_alignment_, alignment);
    const std::uint64_t offset = alignTo(compilation_.shape.record_size, alignment);
    compilation_.shape.record_size = offset + size;
    return offset;
  }

  Align slot_alignment(Type* type) const {
    return std::min(group_->getDataLayout().getABITypeAlign(type), Align(64));
  }

  void lay_out_record() {
    compilation_.shape.record_per_wave = finished_ > 1 ? 1 : 0;
    std::uint64_t on_stack = 0;
    for (AllocaInst* array : all_of_kind<AllocaInst>(*group_)) {
      const std::uint64_t size = size_of(*array);
      const bool is_temporary = array->hasMetadata(temporary_metadata);
      if (is_temporary || (finished_ == 1 && on_stack + size <= most_stack_bytes)) {
        on_stack += size;
      } else {
        private_offsets_.emplace_back(array, reserve(size + array_slack, array->getAlign()));
      }
    }
    for (const LiveValue& live : split_.live_values) spills_.push_back(make_spill(live));
    if (!split_.is_convergent) waits_at_offset_ = reserve(4, Align(4));
    compilation_.shape.record_size = alignTo(compilation_.shape.record_size, record_alignment_);
  }

  Spill make_spill(const LiveValue& live) {
    Type* type = live.value->getType();
    Spill spill;
    if (live.storage == Storage::shared) {
      spill.shared = variable(type, "shared");
    } else if (live.storage == Storage::per_wave) {
      spill.offset = reserve(group_->getDataLayout().getTypeAllocSize(type), slot_alignment(type));
    }
    const BasicBlock* defined_in = live.value->getParent();
    spill.variable =
        demote(*live.value, [&](const Use& use) { return block_of(use) != defined_in; });
    variables_.push_back(spill.variable);
    held_in_[spill.variable] = live.value;
    return spill;
  }

  std::optional<unsigned> barrier_before(const BasicBlock* target) const {
    const auto found = find(split_.region_entries, target);
    if (found == split_.region_entries.end()) return std::nullopt;
    return found - split_.region_entries.begin();
  }

  void find_blocks(Region& region) const {
    region.blocks.insert(split_.region_entries[region.number]);
    for (std::size_t at = 0; at < region.blocks.size(); ++at) {
      BasicBlock* reached = region.blocks[at];
      if (isa<ReturnInst>(reached->getTerminator())) region.ends.insert(finished_);
      for (BasicBlock* next : successors(reached)) {
        if (const auto barrier = barrier_before(next)) {
          region.ends.insert(*barrier);
        } else {
          region.blocks.insert(next);
        }
      }
    }
  }

  void emit_region(unsigned number) {
    Region region;
    region.number = number;
    find_blocks(region);
    builder_.SetInsertPoint(starts_[number]);
    for (const Spill& spill : spills_) {
      region.shared_values.push_back(spill.shared != nullptr ? load(spill.shared) : nullptr);
    }
    builder_.CreateStore(builder_.getInt32(finished_), next_);
    if (warps_) {
      return warps_->emit_region([&](Value* wave, std::array<Value*, 3> ids) {
        builder_.CreateStore(wave, wave_);
        emit_wave(region, ids);
      });
    }
    builder_.CreateStore(builder_.getInt64(0), wave_);
    Value* row =
        compilation_.wave_takes_row ? ConstantInt::get(sizes_[0]->getType(), 1) : sizes_[0];
    emit_loop(builder_, sizes_[2], 1, [&](Value* z) {
      emit_loop(builder_, sizes_[1], 1, [&](Value* y) {
        emit_loop(builder_, row, compilation_.shape.lanes,
                  [&](Value* x) { emit_wave(region, {x, y, z}); });
      });
    });

    if (split_.is_convergent && region.ends.size() == 1) {
      builder_.CreateBr(starts_[region.ends[0]]);
      return;
    }
    SwitchInst* dispatch = builder_.CreateSwitch(load(next_), starts_[finished_]);
    for (unsigned next = 1; next < finished_; ++next) {
      if (!split_.is_convergent || region.ends.contains(next)) {
        dispatch->addCase(builder_.getInt32(next), starts_[next]);
      }
    }
  }

  /// Waves that may be at different barriers each note theirs. The earliest runs next, for the
  /// waves that wait at it, so those that are ahead wait for the others.
  void emit_wave(Region& region, std::array<Value*, 3> ids) {
    for (const auto [id, value] : zip(ids_, ids)) region.copies[id] = value;
    Value* wave = load(wave_);
    region.record = record_of(wave);
    region.wave_end = block("wave_end");
    const auto waits_at = [&] {
      return builder_.CreateLoad(builder_.getInt32Ty(), slot(region, waits_at_offset_));
    };
    if (!split_.is_convergent && region.number != 0) {
      BasicBlock* resumes = block("resumes");
      builder_.CreateCondBr(builder_.CreateICmpEQ(waits_at(), builder_.getInt32(region.number)),
                            resumes, region.wave_end);
      builder_.SetInsertPoint(resumes);
    }
    restore(region);
    copy_blocks(region);

    builder_.SetInsertPoint(region.wave_end);
    if (!split_.is_convergent) {
      builder_.CreateStore(builder_.CreateBinaryIntrinsic(Intrinsic::umin, load(next_), waits_at()),
                           next_);
    }
    builder_.CreateStore(builder_.CreateAdd(wave, builder_.getInt64(1)), wave_);
  }

  Value* load(AllocaInst* from) { return builder_.CreateLoad(from->getAllocatedType(), from); }

  Value* record_of(Value* wave) {
    const std::uint64_t stride =
        compilation_.shape.record_per_wave * compilation_.shape.record_size;
    return builder_.CreateInBoundsPtrAdd(group_->getArg(group_->arg_size() - 1),
                                         builder_.CreateMul(wave, builder_.getInt64(stride)));
  }

  Value* slot(const Region& region, std::uint64_t offset) {
    return builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), region.record, offset);
  }

  void restore(Region& region) {
    for (const auto& [array, offset] : private_offsets_)
      region.copies[array] = slot(region, offset);
    DenseMap<Value*, Value*> rematerialised;
    for (const auto [live, spill, shared] :
         zip(split_.live_values, spills_, region.shared_values)) {
      Type* type = live.value->getType();
      Value* value = PoisonValue::get(type);
      if (live.live_at[region.number]) {
        value = live.storage == Storage::shared ? shared
                : live.storage == Storage::rematerialised
                    ? rematerialise(live.value, region, rematerialised)
                    : builder_.CreateAlignedLoad(type, slot(region, spill.offset),
                                                 slot_alignment(type));
      }
      builder_.CreateStore(value, spill.variable);
    }
  }

  Value* rematerialise(Value* value, const Region& region, DenseMap<Value*, Value*>& done) {
    if (auto* demoted = dyn_cast<LoadInst>(value))
      value = held_in_.at(demoted->getPointerOperand());
    if (isa<Constant, Argument, AllocaInst>(value)) {
      Value* copy = region.copies.lookup(value);
      return copy != nullptr ? copy : value;
    }
    if (Value* known = done.lookup(value)) return known;
    Instruction* copy = cast<Instruction>(value)->clone();
    for (Use& operand : copy->operands()) operand.set(rematerialise(operand, region, done));
    return done[value] = builder_.Insert(copy);
  }

  void copy_blocks(Region& region) {
    SmallVector<BasicBlock*> copies;
    for (BasicBlock* original : region.blocks) {
      copies.push_back(CloneBasicBlock(original, region.copies, "", group_));
      region.copies[original] = copies.back();
    }
    builder_.CreateBr(copies.front());
    for (const auto [original, copy] : zip(region.blocks, copies)) {
      for (PHINode& phi : copy->phis()) {
        phi.removeIncomingValueIf(
            [&](unsigned at) { return !region.blocks.contains(phi.getIncomingBlock(at)); }, false);
      }
      const auto end = isa<ReturnInst>(original->getTerminator())
                           ? finished_
                           : barrier_before(original->getSingleSuccessor());
      if (!end) continue;
      copy->getTerminator()->eraseFromParent();
      builder_.SetInsertPoint(copy);
      save(region, *end);
    }
    remapInstructionsInBlocks(copies, region.copies);
  }

  void save(const Region& region, unsigned end) {
    for (const auto [live, spill] : zip(split_.live_values, spills_)) {
      const bool may_be_new = region.blocks.contains(live.value->getParent());
      if (end == finished_ || !live.live_at[end] || !may_be_new) continue;
      if (live.storage == Storage::shared) {
        builder_.CreateStore(load(spill.variable), spill.shared);
      } else if (live.storage == Storage::per_wave) {
        builder_.CreateAlignedStore(load(spill.variable), slot(region, spill.offset),
                                    slot_alignment(live.value->getType()));
      }
    }
    builder_.CreateStore(builder_.getInt32(end),
                         split_.is_convergent ? next_ : slot(region, waits_at_offset_));
    builder_.CreateBr(region.wave_end);
  }

  Compilation& compilation_;
  BarrierSplit split_;
  unsigned finished_;  ///< The number after the last barrier's stands for the kernel's end.
  IRBuilder<> builder_;
  Function* group_ = nullptr;
  std::array<Value*, 3> ids_{};
  std::array<Value*, 3> sizes_{};

  Align record_alignment_;
  std::vector<std::pair<AllocaInst*, std::uint64_t>> private_offsets_;
  std::uint64_t waits_at_offset_ = 0;
  std::vector<Spill> spills_;  ///< One for each live value.
  DenseMap<const Value*, Instruction*> held_in_;

  std::vector<BasicBlock*> starts_;
  AllocaInst* next_ = nullptr;
  AllocaInst* wave_ = nullptr;
  std::vector<AllocaInst*> variables_;
  std::optional<WarpScheduler> warps_;
};

}  // namespace

Result<void> form_group(Module& module, Compilation& compilation) {
  const auto& [x, y, z] = compilation.facts.local_size;
  Function& item = kernel_function(module);
  // One wave has nobody to wait for.
  const bool group_is_a_wave = x != 0 && x <= compilation.shape.lanes && y == 1 && z == 1;
  const bool warp_is_a_wave = compilation.lock_step.warp_width == compilation.shape.lanes;
  for (CallInst* call : all_of_kind<CallInst>(item)) {
    if (!is_barrier(*call)) continue;
    const BarrierKind kind = kind_of(*call);
    if (group_is_a_wave || kind == BarrierKind::anchor ||
        (warp_is_a_wave && kind == BarrierKind::warp))
      call->eraseFromParent();
  }
  SUREFOOT_TRY(order_barriers(module, compilation));
  GroupBuilder(item, compilation).build();
  return {};
}

}  // namespace surefoot::compiler
