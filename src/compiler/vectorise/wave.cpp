#include "compiler/vectorise/wave.hpp"

#include <llvm/Analysis/MemoryBuiltins.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

unsigned member_count(const Type* type) {
  if (const auto* vector = dyn_cast<FixedVectorType>(type)) return vector->getNumElements();
  return type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements();
}

bool is_leaf(const Type* type) {
  return !type->isVectorTy() && !type->isAggregateType();
}

Type* member_type(Type* type, unsigned index) {
  return GetElementPtrInst::getTypeAtIndex(type, index);
}

/// Whether a value is a local or global id, which in a small launch rises through all the lanes.
bool is_id(Value* value) {
  match(value, m_ZExt(m_Value(value)));
  return isa<Argument>(value) ||
         (match(value, m_Add(m_Value(), m_Value())) &&
          all_of(cast<User>(value)->operand_values(),
                 [](Value* term) {
                   return isa<Argument>(term) &&
                          cast<Argument>(term)->hasAttribute(Attribute::Range);
                 }) &&
          cast<Instruction>(value)->hasNoSignedWrap());
}

}  // namespace

SmallVector<Type*, 4> leaf_types(Type* type) {
  if (type->isVoidTy()) return {};
  if (is_leaf(type)) return {type};
  SmallVector<Type*, 4> leaves;
  for (unsigned at = 0; at < member_count(type); ++at)
    leaves.append(leaf_types(member_type(type, at)));
  return leaves;
}

Parts take_apart(IRBuilder<>& builder, Value* value) {
  Type* type = value->getType();
  if (type->isVoidTy()) return {};
  if (is_leaf(type)) return {value};
  Parts leaves;
  for (unsigned at = 0; at < member_count(type); ++at) {
    leaves.append(take_apart(builder, type->isVectorTy() ? builder.CreateExtractElement(value, at)
                                                         : builder.CreateExtractValue(value, at)));
  }
  return leaves;
}

Value* put_together(IRBuilder<>& builder, Type* type, ArrayRef<Value*>& leaves) {
  if (is_leaf(type)) return std::exchange(leaves, leaves.drop_front()).front();
  Value* whole = PoisonValue::get(type);
  for (unsigned at = 0; at < member_count(type); ++at) {
    Value* member = put_together(builder, member_type(type, at), leaves);
    whole = type->isVectorTy() ? builder.CreateInsertElement(whole, member, at)
                               : builder.CreateInsertValue(whole, member, at);
  }
  return whole;
}

Parts Wave::parts(Value* scalar) {
  if (const auto known = parts_.find(scalar); known != parts_.end()) return known->second;
  const auto here = std::pair(scalar, builder.GetInsertBlock());
  if (const auto known = computed_.find(here); known != computed_.end()) return known->second;
  Parts result;
  if (!varies(scalar)) {
    for (Value* leaf : take_apart(builder, scalar)) result.push_back(splat(leaf));
  } else if (const Stride stride = strides.of(scalar).value(); stride.checked) {
    result = widen_arithmetic(*this, *cast<Instruction>(scalar)).value();
  } else if (Value* first = affine(scalar).first; scalar->getType()->isPointerTy()) {
    result = {builder.CreatePtrAdd(first, steps(builder.getInt64Ty(), stride.step))};
  } else {
    result = {builder.CreateAdd(splat(first), steps(first->getType(), stride.step))};
  }
  return computed_[here] = result;
}

AffineValue Wave::affine(Value* scalar) {
  return varies(scalar) ? affine_values_.at(scalar) : AffineValue{scalar, builder.getTrue()};
}

void Wave::set_active(Value* condition) {
  active_ = condition == builder.getTrue() ? nullptr : condition;
}

Value* Wave::mask() {
  return vector(all_active() ? builder.getTrue() : active_);
}

/// A comparison of an id with a uniform bound is decided by the lane at one end.
Value* Wave::test_one_lane(Value* condition, bool for_all) {
  if (!varies(condition)) return condition;
  Value* inner = nullptr;
  if (match(condition, m_Not(m_Value(inner)))) {
    Value* opposite = test_one_lane(inner, !for_all);
    return opposite != nullptr ? builder.CreateNot(opposite) : nullptr;
  }
  auto* test = dyn_cast<ICmpInst>(condition);
  if (test == nullptr || !compilation.facts.small) return nullptr;
  const unsigned side = varies(test->getOperand(0)) ? 0 : 1;
  Value* id = test->getOperand(side);
  Value* bound = test->getOperand(1 - side);
  if (varies(bound) || !is_id(id) || strides.of(id) != Stride{1}) return nullptr;
  const auto relation = side == 0 ? test->getPredicate() : test->getSwappedPredicate();
  Value* first = affine(id).first;
  Value* span = ConstantInt::get(first->getType(), lanes - 1);
  if (test->isEquality()) {
    if (for_all == (relation == ICmpInst::ICMP_EQ)) return builder.getInt1(!for_all);
    Value* is_among = builder.CreateICmpULE(builder.CreateSub(bound, first), span);
    return for_all ? builder.CreateNot(is_among) : is_among;
  }
  const bool holds_early = ICmpInst::isLT(relation) || ICmpInst::isLE(relation);
  return builder.CreateICmp(relation,
                            holds_early == for_all ? builder.CreateAdd(first, span) : first, bound);
}

Value* Wave::any(Value* condition) {
  if (Value* answer = test_one_lane(condition, false)) return answer;
  return builder.CreateIsNotNull(bits(vector(condition)));
}

Value* Wave::all(Value* condition) {
  if (Value* answer = test_one_lane(condition, true)) return answer;
  Value* set = bits(vector(condition));
  return builder.CreateICmpEQ(set, Constant::getAllOnesValue(set->getType()));
}

Constant* Wave::steps(Type* integer, std::int64_t step) const {
  SmallVector<Constant*> values;
  for (unsigned lane = 0; lane < lanes; ++lane)
    values.push_back(ConstantInt::getSigned(integer, lane * step));
  return ConstantVector::get(values);
}

Value* Wave::is_within_a_page(Value* first, std::uint64_t bytes) {
  // LLVM takes a load to have nothing to do with a variable that is smaller than the load.
  SmallVector<const Value*> objects;
  getUnderlyingObjects(first, objects, nullptr, 0);
  for (const Value* object : objects) {
    const auto* global = dyn_cast<GlobalVariable>(object);
    std::uint64_t size = 0;
    if ((global == nullptr || !global->isConstant()) &&
        getObjectSize(object, size, builder.GetInsertBlock()->getDataLayout(), nullptr) &&
        size < bytes)
      return builder.getFalse();
  }
  Value* place = builder.CreateFreeze(builder.CreatePtrToInt(first, builder.getInt64Ty()));
  return builder.CreateICmpULE(builder.CreateAnd(place, smallest_page - 1),
                               builder.getInt64(smallest_page - bytes));
}

Parts Wave::choose(Value* condition, function_ref<Parts()> usual, function_ref<Parts()> otherwise) {
  if (const auto* known = dyn_cast<ConstantInt>(condition))
    return known->isOne() ? usual() : otherwise();
  Instruction* after = &*builder.GetInsertPoint();
  std::array<Instruction*, 2> ends{};
  SplitBlockAndInsertIfThenElse(condition, after, ends.data(), &ends[1],
                                MDBuilder(builder.getContext()).createBranchWeights(30, 1));
  builder.SetInsertPoint(ends[0]);
  const Parts yes = usual();
  builder.SetInsertPoint(ends[1]);
  const Parts no = otherwise();
  builder.SetInsertPoint(after);
  Parts joined;
  for (const auto [first, second] : zip_equal(yes, no)) {
    PHINode* phi = builder.CreatePHI(first->getType(), 2);
    phi->addIncoming(first, ends[0]->getParent());
    phi->addIncoming(second, ends[1]->getParent());
    joined.push_back(phi);
  }
  return joined;
}

AllocaInst* Wave::temporary(Type* type) {
  AllocaInst* memory = create_variable(*builder.GetInsertBlock()->getParent(), type);
  memory->setAlignment(std::min(memory->getAlign(), Align(64)));
  memory->setMetadata(temporary_metadata, MDNode::get(type->getContext(), {}));
  return memory;
}

}  // namespace surefoot::compiler
