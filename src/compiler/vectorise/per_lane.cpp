// What has no vector form, and the atomics that can avoid that fate.

#include "compiler/vectorise/across_lanes.hpp"
#include "compiler/vectorise/wave.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// Runs an instruction for one lane at a time.
class Scalariser {
 public:
  Scalariser(Wave& wave, Instruction& instruction)
      : wave_(wave), builder_(wave.builder), instruction_(instruction) {
    for (const Use& use : instruction.operands()) {
      if (!wave.varies(use)) continue;
      Operand& operand = operands_.emplace_back(Operand{use.getOperandNo()});
      if (use->getType()->isPointerTy() && is_accessed(use))
        operand.addresses = addresses_of(wave, use);
      operand.parts = operand.addresses ? Parts{operand.addresses->offsets} : wave.parts(use);
    }
  }

  /// For a wave whose lanes are all active.
  Parts unrolled() {
    Parts results;
    for (Type* type : result_types()) results.push_back(PoisonValue::get(wave_.vector_of(type)));
    for (unsigned lane = 0; lane < wave_.lanes; ++lane) {
      const Parts leaves =
          run([&](Value* part) { return builder_.CreateExtractElement(part, lane); });
      for (const auto [result, leaf] : zip(results, leaves))
        result = builder_.CreateInsertElement(result, leaf, lane);
    }
    return results;
  }

  /// A loop over the mask's bits, with operands and results in arrays on the stack.
  Parts looped() {
    DenseMap<Value*, AllocaInst*> inputs;
    for (const Operand& operand : operands_) {
      for (Value* part : operand.parts) {
        inputs[part] = array_for(part->getType()->getScalarType());
        Type* stored = inputs[part]->getAllocatedType();
        builder_.CreateAlignedStore(
            part->getType() == stored ? part : builder_.CreateZExt(part, stored), inputs[part],
            inputs[part]->getAlign());
      }
    }
    const auto types = result_types();
    SmallVector<AllocaInst*> outputs;
    for (Type* type : types) outputs.push_back(array_for(type));

    for_each_lane(wave_, wave_.mask(), [&](Value* lane) {
      const auto element = [&](AllocaInst* array) {
        return builder_.CreateGEP(array->getAllocatedType()->getScalarType(), array, lane);
      };
      const Parts leaves = run([&](Value* part) {
        Value* stored = builder_.CreateLoad(inputs[part]->getAllocatedType()->getScalarType(),
                                            element(inputs[part]));
        return builder_.CreateTrunc(stored, part->getType()->getScalarType());
      });
      for (const auto [array, leaf] : zip(outputs, leaves)) {
        builder_.CreateStore(builder_.CreateZExt(leaf, array->getAllocatedType()->getScalarType()),
                             element(array));
      }
    });
    Parts results;
    for (const auto [array, type] : zip(outputs, types)) {
      Value* stored =
          builder_.CreateAlignedLoad(array->getAllocatedType(), array, array->getAlign());
      results.push_back(builder_.CreateTrunc(stored, wave_.vector_of(type)));
    }
    return results;
  }

 private:
  struct Operand {
    unsigned number = 0;
    Parts parts;
    std::optional<Addresses> addresses;
  };

  [[nodiscard]] SmallVector<Type*, 4> result_types() const {
    return instruction_.use_empty() ? SmallVector<Type*, 4>() : leaf_types(instruction_.getType());
  }

  static bool is_accessed(const Use& use) {
    if (isa<StoreInst>(use.getUser())) return use.getOperandNo() == 1;
    return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(use.getUser()) &&
           use.getOperandNo() == 0;
  }

  /// Integers of odd sizes are padded, since a vector would pack their bits.
  AllocaInst* array_for(Type* type) {
    if (type->isIntegerTy())
      type = builder_.getIntNTy(std::bit_ceil(std::max(8U, type->getIntegerBitWidth())));
    return wave_.temporary(wave_.vector_of(type));
  }

  Parts run(function_ref<Value*(Value*)> lane_of) {
    Instruction* copy = instruction_.clone();
    copy->dropUnknownNonDebugMetadata();
    for (const Operand& operand : operands_) {
      const auto leaves = to_vector(map_range(operand.parts, lane_of));
      ArrayRef<Value*> rest = leaves;
      copy->setOperand(
          operand.number,
          operand.addresses
              ? operand.addresses->at(builder_, leaves[0])
              : put_together(builder_, copy->getOperand(operand.number)->getType(), rest));
    }
    return take_apart(builder_, builder_.Insert(copy));
  }

  Wave& wave_;
  IRBuilder<>& builder_;
  Instruction& instruction_;
  SmallVector<Operand, 3> operands_;
};

}  // namespace

void for_each_lane(Wave& wave, Value* mask, function_ref<void(Value*)> body) {
  IRBuilder<>& builder = wave.builder;
  Value* active = builder.CreateZExt(wave.bits(mask), builder.getInt64Ty());
  Instruction* rest = &*builder.GetInsertPoint();
  BasicBlock* before = rest->getParent();
  BasicBlock* after = before->splitBasicBlock(rest, "lanes_done");
  BasicBlock* loop =
      BasicBlock::Create(builder.getContext(), "each_lane", before->getParent(), after);
  before->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(before);
  builder.CreateCondBr(builder.CreateIsNull(active), after, loop);
  builder.SetInsertPoint(loop);
  PHINode* left = builder.CreatePHI(active->getType(), 2);
  body(builder.CreateBinaryIntrinsic(Intrinsic::cttz, left, builder.getTrue()));
  Value* others = builder.CreateAnd(left, builder.CreateSub(left, builder.getInt64(1)));
  left->addIncoming(active, before);
  left->addIncoming(others, loop);
  builder.CreateCondBr(builder.CreateIsNull(others), after, loop);
  builder.SetInsertPoint(rest);
}

Parts scalarise(Wave& wave, Instruction& instruction) {
  Scalariser scalariser(wave, instruction);
  if (wave.all_active() && !isa<CallInst>(instruction)) return scalariser.unrolled();
  // Such an update is so quick that the loop around it would take most of the time.
  if (isa<AtomicRMWInst>(instruction) && instruction.use_empty() &&
      points_to_local(instruction.getOperand(0))) {
    return wave.choose(
        wave.mask_is_full(), [&] { return scalariser.unrolled(); },
        [&] { return scalariser.looped(); });
  }
  return scalariser.looped();
}

/// If all lanes update one address, they do so with one atomic operation.
std::optional<Parts> widen_atomic(Wave& wave, AtomicRMWInst& update) {
  const auto op = builtins::operator_of(update.getOperation());
  if (!op || wave.varies(update.getPointerOperand()) ||
      !(update.getType()->isIntegerTy() || update.hasMetadata(builtins::regroupable_metadata)))
    return std::nullopt;
  IRBuilder<>& builder = wave.builder;
  Value* given = wave.vector(update.getValOperand());
  Value* terms =
      builder.CreateSelect(wave.mask(), given, builtins::identity_of(*op, given->getType()));
  Value* scanned = update.use_empty() ? nullptr : exclusive_scan(builder, *op, terms);
  Instruction* joint = update.clone();
  joint->setOperand(
      1, scanned == nullptr
             ? reduce_lanes(builder, *op, terms)
             : builder.CreateExtractElement(inclusive_scan(builder, *op, terms), wave.lanes - 1));
  builder.Insert(joint);
  if (scanned == nullptr) return Parts{};
  return Parts{update.getOperation() == AtomicRMWInst::Sub
                   ? builder.CreateSub(wave.splat(joint), scanned)
                   : builtins::combine(builder, *op, wave.splat(joint), scanned)};
}

}  // namespace surefoot::compiler
