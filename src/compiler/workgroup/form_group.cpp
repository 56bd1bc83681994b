// Barriers as continuations (Karrenberg and Hack). The code that can run between one barrier and
// the next is a stretch. Each is copied into a loop over the waves, and ends by naming the next.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/workgroup/split_barriers.hpp"
#include "compiler/workgroup/work_item.hpp"
#include "compiler/workgroup/passes.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// More private memory than this lives in the wave's record even if there is no barrier.
constexpr std::uint64_t most_stack_bytes = std::uint64_t{128} << 10;
/// Follows each private array in a record, since GPUs forgive small overruns.
constexpr std::uint64_t array_slack = 16;

class GroupBuilder {
 public:
  GroupBuilder(Function& item, Job& job)
      : job_(job),
        cuts_(cut_at_barriers(item)),
        finished_(cuts_.resumes.size()),
        builder_(item.getContext()) {
    const unsigned first_id = Item(item).field(Field::local_id, 0)->getArgNo();
    const unsigned first_size = Item(item).field(Field::local_size, 0)->getArgNo();
    group_ = &with_more_parameters(item, {builder_.getPtrTy()});
    group_->setName("sf.group");
    for (unsigned axis = 0; axis < 3; ++axis) {
      ids_[axis] = group_->getArg(first_id + axis);
      sizes_[axis] = group_->getArg(first_size + axis);
      if (const std::uint32_t known = job.facts.local_size[axis]) {
        sizes_[axis] = ConstantInt::get(ids_[axis]->getType(), known);
      }
    }
  }

  void build() {
    lay_out_record();
    for (unsigned number = 0; number <= finished_; ++number) starts_.push_back(block("stretch"));
    next_ = variable(builder_.getInt32Ty(), "next");
    wave_ = variable(builder_.getInt64Ty(), "wave");
    for (unsigned number = 0; number < finished_; ++number) emit_stretch(number);
    builder_.SetInsertPoint(starts_[finished_]);
    builder_.CreateRetVoid();

    group_->getEntryBlock().getTerminator()->setSuccessor(0, starts_[0]);
    EliminateUnreachableBlocks(*group_);
    for (const auto& [original, offset] : private_offsets_) original->eraseFromParent();
    promote(*group_, variables_);
  }

 private:
  /// Where a crossing value is while a wave runs, and where it waits at a barrier.
  struct Home {
    AllocaInst* variable = nullptr;
    AllocaInst* shared = nullptr;
    std::uint64_t offset = 0;
  };

  struct Stretch {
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
    const std::uint64_t offset = alignTo(job_.shape.record_size, alignment);
    job_.shape.record_size = offset + size;
    return offset;
  }

  Align slot_alignment(Type* type) const {
    return std::min(group_->getDataLayout().getABITypeAlign(type), Align(64));
  }

  void lay_out_record() {
    job_.shape.record_per_wave = finished_ > 1 ? 1 : 0;
    std::uint64_t on_stack = 0;
    for (AllocaInst* array : all_of_kind<AllocaInst>(*group_)) {
      const std::uint64_t size = size_of(*array);
      const bool is_temporary = array->hasMetadata(temporary_mark);
      if (is_temporary || (finished_ == 1 && on_stack + size <= most_stack_bytes)) {
        on_stack += size;
      } else {
        private_offsets_.emplace_back(array, reserve(size + array_slack, array->getAlign()));
      }
    }
    for (const Crossing& crossing : cuts_.crossings) homes_.push_back(make_home(crossing));
    if (!cuts_.in_step) waits_at_offset_ = reserve(4, Align(4));
    job_.shape.record_size = alignTo(job_.shape.record_size, record_alignment_);
  }

  Home make_home(const Crossing& crossing) {
    Type* type = crossing.value->getType();
    Home home;
    if (crossing.how == Carried::shared) {
      home.shared = variable(type, "shared");
    } else if (crossing.how == Carried::per_wave) {
      home.offset = reserve(group_->getDataLayout().getTypeAllocSize(type), slot_alignment(type));
    }
    const BasicBlock* defined_in = crossing.value->getParent();
    home.variable =
        demote(*crossing.value, [&](const Use& use) { return block_of(use) != defined_in; });
    variables_.push_back(home.variable);
    held_in_[home.variable] = crossing.value;
    return home;
  }

  std::optional<unsigned> barrier_before(const BasicBlock* target) const {
    const auto found = find(cuts_.resumes, target);
    if (found == cuts_.resumes.end()) return std::nullopt;
    return found - cuts_.resumes.begin();
  }

  void find_blocks(Stretch& stretch) const {
    stretch.blocks.insert(cuts_.resumes[stretch.number]);
    for (std::size_t at = 0; at < stretch.blocks.size(); ++at) {
      BasicBlock* reached = stretch.blocks[at];
      if (isa<ReturnInst>(reached->getTerminator())) stretch.ends.insert(finished_);
      for (BasicBlock* next : successors(reached)) {
        if (const auto barrier = barrier_before(next)) {
          stretch.ends.insert(*barrier);
        } else {
          stretch.blocks.insert(next);
        }
      }
    }
  }

  void emit_stretch(unsigned number) {
    Stretch stretch;
    stretch.number = number;
    find_blocks(stretch);
    builder_.SetInsertPoint(starts_[number]);
    for (const Home& home : homes_) {
      stretch.shared_values.push_back(home.shared != nullptr ? load(home.shared) : nullptr);
    }
    builder_.CreateStore(builder_.getInt32(finished_), next_);
    builder_.CreateStore(builder_.getInt64(0), wave_);
    emit_loop(builder_, sizes_[2], 1, [&](Value* z) {
      emit_loop(builder_, sizes_[1], 1, [&](Value* y) {
        emit_loop(builder_, sizes_[0], job_.shape.lanes, [&](Value* x) {
          for (const auto [id, value] : zip(ids_, std::array{x, y, z})) stretch.copies[id] = value;
          emit_wave(stretch);
        });
      });
    });

    if (cuts_.in_step && stretch.ends.size() == 1) {
      builder_.CreateBr(starts_[stretch.ends[0]]);
      return;
    }
    SwitchInst* dispatch = builder_.CreateSwitch(load(next_), starts_[finished_]);
    for (unsigned next = 1; next < finished_; ++next) {
      if (!cuts_.in_step || stretch.ends.contains(next)) {
        dispatch->addCase(builder_.getInt32(next), starts_[next]);
      }
    }
  }

  /// Waves that may be at different barriers each note theirs. The earliest runs next, for the
  /// waves that wait at it, so those that are ahead wait for the others.
  void emit_wave(Stretch& stretch) {
    Value* wave = load(wave_);
    const std::uint64_t stride = job_.shape.record_per_wave * job_.shape.record_size;
    stretch.record =
        builder_.CreateInBoundsPtrAdd(group_->getArg(group_->arg_size() - 1),
                                      builder_.CreateMul(wave, builder_.getInt64(stride)));
    stretch.wave_end = block("wave_end");
    const auto waits_at = [&] {
      return builder_.CreateLoad(builder_.getInt32Ty(), slot(stretch, waits_at_offset_));
    };
    if (!cuts_.in_step && stretch.number != 0) {
      BasicBlock* its_turn = block("its_turn");
      builder_.CreateCondBr(builder_.CreateICmpEQ(waits_at(), builder_.getInt32(stretch.number)),
                            its_turn, stretch.wave_end);
      builder_.SetInsertPoint(its_turn);
    }
    restore(stretch);
    copy_blocks(stretch);

    builder_.SetInsertPoint(stretch.wave_end);
    if (!cuts_.in_step) {
      builder_.CreateStore(builder_.CreateBinaryIntrinsic(Intrinsic::umin, load(next_), waits_at()),
                           next_);
    }
    builder_.CreateStore(builder_.CreateAdd(wave, builder_.getInt64(1)), wave_);
  }

  Value* load(AllocaInst* from) { return builder_.CreateLoad(from->getAllocatedType(), from); }

  Value* slot(const Stretch& stretch, std::uint64_t offset) {
    return builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), stretch.record, offset);
  }

  void restore(Stretch& stretch) {
    for (const auto& [array, offset] : private_offsets_)
      stretch.copies[array] = slot(stretch, offset);
    DenseMap<Value*, Value*> recomputed;
    for (const auto [crossing, home, shared] :
         zip(cuts_.crossings, homes_, stretch.shared_values)) {
      Type* type = crossing.value->getType();
      Value* value = PoisonValue::get(type);
      if (crossing.live_at[stretch.number]) {
        value = crossing.how == Carried::shared ? shared
                : crossing.how == Carried::recomputed
                    ? recompute(crossing.value, stretch, recomputed)
                    : builder_.CreateAlignedLoad(type, slot(stretch, home.offset),
                                                 slot_alignment(type));
      }
      builder_.CreateStore(value, home.variable);
    }
  }

  Value* recompute(Value* value, const Stretch& stretch, DenseMap<Value*, Value*>& done) {
    if (auto* demoted = dyn_cast<LoadInst>(value))
      value = held_in_.at(demoted->getPointerOperand());
    if (isa<Constant, Argument, AllocaInst>(value)) {
      Value* copy = stretch.copies.lookup(value);
      return copy != nullptr ? copy : value;
    }
    if (Value* known = done.lookup(value)) return known;
    Instruction* copy = cast<Instruction>(value)->clone();
    for (Use& operand : copy->operands()) operand.set(recompute(operand, stretch, done));
    return done[value] = builder_.Insert(copy);
  }

  void copy_blocks(Stretch& stretch) {
    SmallVector<BasicBlock*> copies;
    for (BasicBlock* original : stretch.blocks) {
      copies.push_back(CloneBasicBlock(original, stretch.copies, "", group_));
      stretch.copies[original] = copies.back();
    }
    builder_.CreateBr(copies.front());
    for (const auto [original, copy] : zip(stretch.blocks, copies)) {
      for (PHINode& phi : copy->phis()) {
        phi.removeIncomingValueIf(
            [&](unsigned at) { return !stretch.blocks.contains(phi.getIncomingBlock(at)); }, false);
      }
      const auto end = isa<ReturnInst>(original->getTerminator())
                           ? finished_
                           : barrier_before(original->getSingleSuccessor());
      if (!end) continue;
      copy->getTerminator()->eraseFromParent();
      builder_.SetInsertPoint(copy);
      save(stretch, *end);
    }
    remapInstructionsInBlocks(copies, stretch.copies);
  }

  void save(const Stretch& stretch, unsigned end) {
    for (const auto [crossing, home] : zip(cuts_.crossings, homes_)) {
      const bool may_be_new = stretch.blocks.contains(crossing.value->getParent());
      if (end == finished_ || !crossing.live_at[end] || !may_be_new) continue;
      if (crossing.how == Carried::shared) {
        builder_.CreateStore(load(home.variable), home.shared);
      } else if (crossing.how == Carried::per_wave) {
        builder_.CreateAlignedStore(load(home.variable), slot(stretch, home.offset),
                                    slot_alignment(crossing.value->getType()));
      }
    }
    builder_.CreateStore(builder_.getInt32(end),
                         cuts_.in_step ? next_ : slot(stretch, waits_at_offset_));
    builder_.CreateBr(stretch.wave_end);
  }

  Job& job_;
  Cuts cuts_;
  unsigned finished_;  ///< The number after the last barrier's stands for the kernel's end.
  IRBuilder<> builder_;
  Function* group_ = nullptr;
  std::array<Value*, 3> ids_{};
  std::array<Value*, 3> sizes_{};

  Align record_alignment_;
  std::vector<std::pair<AllocaInst*, std::uint64_t>> private_offsets_;
  std::uint64_t waits_at_offset_ = 0;
  std::vector<Home> homes_;  ///< One for each crossing.
  DenseMap<const Value*, Instruction*> held_in_;

  std::vector<BasicBlock*> starts_;
  AllocaInst* next_ = nullptr;
  AllocaInst* wave_ = nullptr;
  std::vector<AllocaInst*> variables_;
};

}  // namespace

Result<void> form_group(Module& module, Job& job) {
  const auto& [x, y, z] = job.facts.local_size;
  if (x != 0 && x <= job.shape.lanes && y == 1 && z == 1) {  // One wave has nobody to wait for.
    for (CallInst* call : all_of_kind<CallInst>(subject(module))) {
      if (is_barrier(*call)) call->eraseFromParent();
    }
  }
  GroupBuilder(subject(module), job).build();
  return {};
}

}  // namespace surefoot::compiler
