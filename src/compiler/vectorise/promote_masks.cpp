// Without mask registers, LLVM packs a vector of i1 into bytes wherever it combines two or crosses
// a block, and unpacks it again for each use. Comparisons give, and blends take, whole elements.

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/codegen/target.hpp"
#include "compiler/vectorise/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

class MaskPromoter {
 public:
  MaskPromoter(Function& function, const Compilation& compilation)
      : function_(function),
        mask_type_(
            FixedVectorType::get(Type::getInt1Ty(function.getContext()), compilation.shape.lanes)),
        register_bits_(8 * compilation.options.target.vector_bytes),
        has_sign_bits_(compilation.options.target.sign_bits) {}

  void run() {
    std::vector<Instruction*> masks = all_of_kind<Instruction>(function_);
    std::erase_if(masks, [&](const Instruction* value) { return value->getType() != mask_type_; });
    wide_type_ = mask_type_->getWithNewBitWidth(usual_width(masks));
    std::vector<Use*> uses;
    for (Instruction* mask : masks) {
      for (Use& use : mask->uses()) {
        const auto* user = cast<Instruction>(use.getUser());
        const bool is_direct = !is_logic(mask) && user->getParent() == mask->getParent() &&
                               (has_sign_bits_ || !isa<BitCastInst>(user));
        if (!is_logic(user) && !is_direct) uses.push_back(&use);
      }
    }
    for (Use* use : uses) rewrite(*use);
    while (!phis_.empty()) {
      PHINode* phi = phis_.pop_back_val();
      for (const auto [input, from] : zip(phi->incoming_values(), phi->blocks())) {
        Value* value = wide(input);
        cast<PHINode>(wide_.at(phi))->addIncoming(value, from);
      }
    }
  }

 private:
  bool is_logic(const Instruction* value) const {
    return value->getType() == mask_type_ &&
           (value->isBitwiseLogicOp() || isa<PHINode, SelectInst, FreezeInst>(value));
  }

  /// That of most of the numbers that are compared or blended.
  static unsigned usual_width(const std::vector<Instruction*>& masks) {
    int lead_of_64 = 0;
    const auto count = [&](const Value* value) {
      const unsigned bits = value->getType()->getScalarSizeInBits();
      lead_of_64 += bits == 64 ? 1 : bits == 32 ? -1 : 0;
    };
    for (const Instruction* mask : masks) {
      if (isa<CmpInst>(mask)) count(mask->getOperand(0));
      for (const User* user : mask->users()) {
        if (isa<SelectInst>(user)) count(user);
      }
    }
    return lead_of_64 > 0 ? 64 : 32;
  }

  Value* wide(Value* mask) {
    if (Value* known = wide_.lookup(mask)) return known;
    auto* definition = dyn_cast<Instruction>(mask);
    if (definition == nullptr)
      return IRBuilder<>(&*function_.getEntryBlock().getFirstInsertionPt())
          .CreateSExt(mask, wide_type_);
    Value* result = nullptr;
    if (auto* phi = dyn_cast<PHINode>(definition)) {
      phis_.push_back(phi);
      result = IRBuilder<>(phi).CreatePHI(wide_type_, phi->getNumIncomingValues());
    } else if (is_logic(definition)) {
      result = wide_logic(*definition);
    } else {
      result = IRBuilder<>(definition->getNextNode()).CreateSExt(mask, wide_type_);
    }
    return wide_[mask] = result;
  }

  /// Nothing reasons about poison from here on, so a select may become `and` and `or`.
  Value* wide_logic(Instruction& logic) {
    SmallVector<Value*, 3> inputs;
    for (Value* input : logic.operand_values())
      inputs.push_back(input->getType() == mask_type_ ? wide(input) : input);
    IRBuilder<> builder(&logic);
    if (isa<FreezeInst>(logic)) return inputs[0];
    if (logic.isBitwiseLogicOp())
      return builder.CreateBinOp(cast<BinaryOperator>(logic).getOpcode(), inputs[0], inputs[1]);
    if (!inputs[0]->getType()->isVectorTy())
      return builder.CreateSelect(inputs[0], inputs[1], inputs[2]);
    if (match(inputs[1], m_AllOnes())) return builder.CreateOr(inputs[0], inputs[2]);
    Value* yes = builder.CreateAnd(inputs[0], inputs[1]);
    return builder.CreateOr(yes, builder.CreateAnd(builder.CreateNot(inputs[0]), inputs[2]));
  }

  void rewrite(Use& use) {
    auto* user = cast<Instruction>(use.getUser());
    Value* value = wide(use);
    if (isa<BitCastInst>(user)) {
      for (User* test : to_vector(user->users())) rewrite_test(*cast<Instruction>(test), value);
    }
    use.set(IRBuilder<>(user).CreateIsNeg(value));
    if (!has_sign_bits_ && isa<SelectInst>(user)) blend_bitwise(*user, value);
  }

  /// A blend that looks at every bit would otherwise have the sign copied to all of them first.
  void blend_bitwise(Instruction& select, Value* mask) const {
    if (select.getType()->getScalarSizeInBits() != wide_type_->getScalarSizeInBits()) return;
    IRBuilder<> builder(&select);
    const auto part = [&](Value* lanes, unsigned operand) {
      return builder.CreateAnd(lanes,
                               builder.CreateBitCast(select.getOperand(operand), wide_type_));
    };
    Value* yes = part(mask, 1);
    select.replaceAllUsesWith(builder.CreateBitCast(
        builder.CreateOr(yes, part(builder.CreateNot(mask), 2)), select.getType()));
  }

  /// A test for any or all lanes folds the registers into one before it takes the sign bits.
  void rewrite_test(Instruction& test, Value* value) const {
    if (!isa<ICmpInst>(test) || !cast<ICmpInst>(test).isEquality()) return;
    const bool for_all = match(test.getOperand(1), m_AllOnes());
    if (!for_all && !match(test.getOperand(1), m_Zero())) return;
    IRBuilder<> builder(&test);
    unsigned count = mask_type_->getNumElements();
    while (count * wide_type_->getScalarSizeInBits() > register_bits_) {
      count /= 2;
      Value* low = builder.CreateShuffleVector(value, createSequentialMask(0, count, 0));
      Value* high = builder.CreateShuffleVector(value, createSequentialMask(count, count, 0));
      value = for_all ? builder.CreateAnd(low, high) : builder.CreateOr(low, high);
    }
    // A lane has all its bits or none, so half of each will do for its sign, and fits an integer.
    const unsigned kept = has_sign_bits_ ? 1 : wide_type_->getScalarSizeInBits() / 2;
    value = has_sign_bits_ ? builder.CreateIsNeg(value)
                           : builder.CreateTrunc(value, value->getType()->getWithNewBitWidth(kept));
    Type* bits = builder.getIntNTy(count * kept);
    test.setOperand(0, builder.CreateBitCast(value, bits));
    test.setOperand(1, for_all ? Constant::getAllOnesValue(bits) : Constant::getNullValue(bits));
  }

  Function& function_;
  FixedVectorType* mask_type_;
  unsigned register_bits_;
  bool has_sign_bits_;
  Type* wide_type_ = nullptr;
  DenseMap<const Value*, Value*> wide_;
  SmallVector<PHINode*> phis_;
};

}  // namespace

Result<void> promote_masks(Module& module, Compilation& compilation) {
  if (compilation.options.target.mask_registers) return {};
  MaskPromoter(kernel_function(module), compilation).run();
  return run_llvm_passes(module, compilation.options.target, "function(adce)");
}

}  // namespace surefoot::compiler
