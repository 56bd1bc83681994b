#include "compiler/vectorise/interleaved.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <map>

namespace surefoot::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr std::size_t most_operations = 64;

using Fields = std::vector<Value*>;

/// Whether it is cheap, and harmless in lanes that are not active.
bool is_elementwise(const Instruction& instruction) {
  if (const auto* call = dyn_cast<IntrinsicInst>(&instruction)) {
    return is_contained({Intrinsic::fabs, Intrinsic::sqrt, Intrinsic::fmuladd, Intrinsic::smin,
                         Intrinsic::smax, Intrinsic::umin, Intrinsic::umax, Intrinsic::fma},
                        call->getIntrinsicID());
  }
  return isa<BinaryOperator, UnaryOperator, CmpInst, SelectInst, FreezeInst>(instruction) &&
         !instruction.isIntDivRem() && instruction.getOpcode() != Instruction::FRem;
}

class Interleaver {
 public:
  explicit Interleaver(Wave& wave) : wave_(wave), builder_(wave.builder) {}

  Value* of(const Fields& fields) {
    if (const auto known = known_.find(fields); known != known_.end()) return known->second;
    if (++operations_ > most_operations) return nullptr;
    return known_[fields] = make(fields);
  }

  [[nodiscard]] bool has_spared_a_load() const { return has_spared_a_load_; }

 private:
  Value* make(const Fields& fields) {
    const unsigned count = fields.size();
    if (none_of(fields, [&](const Value* field) { return wave_.varies(field); })) {
      ArrayRef<Value*> leaves = fields;
      Value* record =
          put_together(builder_, FixedVectorType::get(fields[0]->getType(), count), leaves);
      SmallVector<int> order;
      for (unsigned at = 0; at < wave_.lanes * count; ++at)
        order.push_back(static_cast<int>(at % count));
      return builder_.CreateShuffleVector(record, order);
    }
    if (all_equal(fields)) {
      return builder_.CreateShuffleVector(wave_.vector(fields[0]),
                                          createReplicatedMask(count, wave_.lanes));
    }
    Value* whole = nullptr;
    if (!match(fields[0], m_ExtractElt(m_Value(whole), m_Value()))) return alike(fields);
    for (const auto [at, field] : enumerate(fields)) {
      if (!match(field, m_ExtractElt(m_Specific(whole), m_SpecificInt(at)))) return nullptr;
    }
    has_spared_a_load_ = true;
    return cast<FixedVectorType>(whole->getType())->getNumElements() == count
               ? wave_.interleaved.lookup(whole)
               : nullptr;
  }

  Value* alike(const Fields& fields) {
    auto* first = dyn_cast<Instruction>(fields[0]);
    const auto is_like_first = [&](Value* field) {
      auto* other = dyn_cast<Instruction>(field);
      auto* call = dyn_cast<CallInst>(first);
      return other != nullptr && other->isSameOperationAs(first) &&
             (call == nullptr ||
              cast<CallInst>(other)->getCalledOperand() == call->getCalledOperand());
    };
    if (first == nullptr || !is_elementwise(*first) || !all_of(fields, is_like_first))
      return nullptr;
    auto* call = dyn_cast<IntrinsicInst>(first);
    Parts operands;
    for (unsigned at = 0; at < (call != nullptr ? call->arg_size() : first->getNumOperands());
         ++at) {
      Fields inputs;
      for (Value* field : fields) inputs.push_back(cast<User>(field)->getOperand(at));
      if (operands.emplace_back(of(inputs)) == nullptr) return nullptr;
    }
    Type* type = FixedVectorType::get(first->getType(), wave_.lanes * fields.size());
    Instruction* result = nullptr;
    if (call != nullptr) {
      result = builder_.CreateIntrinsic(type, call->getIntrinsicID(), operands, call);
    } else {
      result = first->clone();
      result->mutateType(type);
      result->dropUnknownNonDebugMetadata();
      for (const auto [at, operand] : enumerate(operands)) result->setOperand(at, operand);
      builder_.Insert(result);
    }
    for (Value* field : fields) result->andIRFlags(field);
    return result;
  }

  Wave& wave_;
  IRBuilder<>& builder_;
  std::map<Fields, Value*> known_;
  std::size_t operations_ = 0;
  bool has_spared_a_load_ = false;
};

}  // namespace

Value* interleave(Wave& wave, const Parts& fields) {
  return wave.builder.CreateShuffleVector(concatenateVectors(wave.builder, fields),
                                          createInterleaveMask(wave.lanes, fields.size()));
}

Parts deinterleave(Wave& wave, Value* records) {
  const unsigned count = cast<FixedVectorType>(records->getType())->getNumElements() / wave.lanes;
  Parts fields;
  for (unsigned at = 0; at < count; ++at)
    fields.push_back(
        wave.builder.CreateShuffleVector(records, createStrideMask(at, count, wave.lanes)));
  return fields;
}

Value* compute_interleaved(Wave& wave, Value* vector) {
  if (Value* loaded = wave.interleaved.lookup(vector)) return loaded;
  Fields fields;
  for (unsigned at = 0; at < cast<FixedVectorType>(vector->getType())->getNumElements(); ++at) {
    if (fields.emplace_back(findScalarElement(vector, at)) == nullptr) return nullptr;
  }
  Interleaver interleaver(wave);
  Value* records = interleaver.of(fields);
  return interleaver.has_spared_a_load() ? records : nullptr;
}

}  // namespace surefoot::compiler
