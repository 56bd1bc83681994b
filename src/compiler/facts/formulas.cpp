#include "compiler/facts/formulas.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/facts/effects.hpp"
#include "compiler/facts/inlining.hpp"
#include "compiler/images/builtins.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::facts {

using namespace llvm;
using namespace PatternMatch;

namespace {

using Op = Term::Op;

constexpr unsigned most_steps = 96;
constexpr std::size_t most_guards = 16;

Op op_of(Field field) {
  // In the order of `Field`.
  constexpr std::array ops{Op::global_offset, Op::global_size, Op::local_size, Op::group_count,
                           Op::group_id,      Op::global_id,   Op::local_size, Op::local_id};
  return ops.at(static_cast<unsigned>(field));
}

/// Each method appends a value's terms, and returns whether it could.
class FormulaWriter {
 public:
  bool integer(Value* value, unsigned component = 0) {
    if (++steps_ > most_steps || !value->getType()->isIntOrIntVectorTy()) return false;
    const unsigned bits = value->getType()->getScalarSizeInBits();
    if (bits < 8 || bits > 64) return false;
    if (value->getType()->isVectorTy()) {
      if (Value* part = findScalarElement(value, component)) return integer(part);
    }
    if (const auto* number = dyn_cast<ConstantInt>(value)) return constant(number->getSExtValue());
    if (const auto* argument = dyn_cast<Argument>(value))
      return add(Op::argument, bits, component * bits / 8, argument->getArgNo());
    Value* source = nullptr;
    std::uint64_t index = 0;
    if (match(value, m_ExtractElt(m_Value(source), m_ConstantInt(index))))
      return index < cast<FixedVectorType>(source->getType())->getNumElements() &&
             integer(source, index);
    if (match(value, m_ZExt(m_Value(source)))) return as_unsigned(source, component);
    if (match(value, m_CombineOr(m_SExt(m_Value(source)), m_Trunc(m_Value(source)))))
      return integer(source, component) && add(Op::resized, bits);
    if (auto* operation = dyn_cast<BinaryOperator>(value)) return binary(*operation, component);
    auto* called = dyn_cast<CallInst>(value);
    return called != nullptr && called->getCalledFunction() != nullptr && call(*called, component);
  }

  bool as_unsigned(Value* value, unsigned component = 0) {
    return integer(value, component) && add(Op::non_negative);
  }

  bool offset(const Argument& base, Value* pointer) {
    if (pointer == &base) return constant(0);
    if (++steps_ > most_steps) return false;
    if (auto* cast = dyn_cast<AddrSpaceCastInst>(pointer)) return offset(base, cast->getOperand(0));
    auto* element = dyn_cast<GetElementPtrInst>(pointer);
    MapVector<Value*, APInt> scaled;
    APInt fixed(64, 0);
    if (element == nullptr ||
        !element->collectOffset(element->getDataLayout(), 64, scaled, fixed) ||
        !offset(base, element->getPointerOperand())) {
      return false;
    }
    return all_of(scaled,
                  [&](const auto& pair) {
                    return integer(pair.first) && constant(pair.second.getSExtValue()) &&
                           add(Op::product) && add(Op::sum);
                  }) &&
           constant(fixed.getSExtValue()) && add(Op::sum);
  }

  bool constant(std::int64_t number) { return add(Op::constant, 64, number); }

  bool add(Op op, unsigned bits = 64, std::int64_t number = 0, std::uint32_t parameter = 0) {
    terms.push_back({op, static_cast<std::uint8_t>(bits), parameter, number});
    return true;
  }

  Formula terms;

 private:
  bool binary(BinaryOperator& operation, unsigned component) {
    const unsigned bits = operation.getType()->getScalarSizeInBits();
    Value* left = operation.getOperand(0);
    Value* right = operation.getOperand(1);
    const auto both = [&](Op op) {
      return integer(left, component) && integer(right, component) && add(op, bits);
    };
    const auto power_of_two = [&] {
      const APInt* shift = nullptr;
      return match(right, m_APInt(shift)) && shift->ult(bits - 1) &&
             constant(std::int64_t{1} << shift->getZExtValue());
    };
    switch (operation.getOpcode()) {
      case Instruction::Add:
        return both(Op::sum);
      case Instruction::Sub:
        return both(Op::difference);
      case Instruction::Mul:
        return both(Op::product);
      case Instruction::Shl:
        return integer(left, component) && power_of_two() && add(Op::product, bits);
      case Instruction::LShr:
      case Instruction::AShr:
        return as_unsigned(left, component) && power_of_two() && add(Op::quotient, bits);
      case Instruction::UDiv:
      case Instruction::SDiv:
        return as_unsigned(left, component) && integer(right, component) && add(Op::quotient, bits);
      default:
        return false;
    }
  }

  bool call(CallInst& call, unsigned component) {
    const Function& callee = *call.getCalledFunction();
    if (const WorkItemFunction* function = work_item_function(callee.getName())) {
      std::uint64_t axis = 0;
      return function->field && match(call.getArgOperand(0), m_ConstantInt(axis)) && axis < 3 &&
             add(op_of(*function->field), 64, static_cast<std::int64_t>(axis));
    }
    if (const auto builtin = images::called_builtin(call)) return side(call, *builtin, component);
    const std::string_view name = called_name(call);
    if (!is_marked_builtin(callee) || (name != "mul24" && name != "mad24")) return false;
    const auto factor = [&](unsigned index) {
      return integer(call.getArgOperand(index), component) && add(Op::non_negative, 24);
    };
    return factor(0) && factor(1) && add(Op::product, 32) &&
           (name == "mul24" || (integer(call.getArgOperand(2), component) && add(Op::sum, 32)));
  }

  bool side(CallInst& call, const images::ImageBuiltin& builtin, unsigned component) {
    using enum images::Operation;
    const auto* image = dyn_cast<Argument>(call.getArgOperand(0));
    const images::Operation asked = builtin.operation;
    const unsigned axis = asked == width                          ? 0
                          : asked == height                       ? 1
                          : asked == depth || asked == array_size ? 2
                          : asked == dimensions                   ? component
                                                                  : 3;
    return image != nullptr && axis < 3 && add(Op::image_side, 32, axis, image->getArgNo());
  }

  unsigned steps_ = 0;
};

bool add_guards_within(Value* condition, bool outcome, std::vector<Formula>& guards,
                       unsigned depth) {
  if (guards.size() >= most_guards || depth > most_guards) return false;
  Value* left = nullptr;
  Value* right = nullptr;
  if (match(condition, m_Not(m_Value(left))))
    return add_guards_within(left, !outcome, guards, depth + 1);
  if (outcome ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
              : match(condition, m_LogicalOr(m_Value(left), m_Value(right)))) {
    return add_guards_within(left, outcome, guards, depth + 1) &&
           add_guards_within(right, outcome, guards, depth + 1);
  }
  ICmpInst::Predicate predicate{};
  if (!match(condition, m_ICmp(predicate, m_Value(left), m_Value(right)))) return false;
  if (!outcome) predicate = ICmpInst::getInversePredicate(predicate);
  const auto add_at_most = [&](Value* lesser, Value* greater) {
    FormulaWriter writer;
    for (Value* side : {greater, lesser}) {
      if (!(ICmpInst::isUnsigned(predicate) ? writer.as_unsigned(side) : writer.integer(side)))
        return false;
    }
    writer.add(Op::difference);
    writer.constant(ICmpInst::isStrictPredicate(predicate) ? 1 : 0);
    writer.add(Op::difference);
    guards.push_back(std::move(writer.terms));
    return true;
  };
  if (predicate == ICmpInst::ICMP_NE) return false;
  if (predicate == ICmpInst::ICMP_EQ) return add_at_most(left, right) && add_at_most(right, left);
  return ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate) ? add_at_most(left, right)
                                                                : add_at_most(right, left);
}

}  // namespace

std::optional<Formula> formula_of(Value* integer, unsigned component) {
  FormulaWriter writer;
  return writer.integer(integer, component) ? std::optional(writer.terms) : std::nullopt;
}

std::optional<Formula> offset_from(const Argument& base, Value* pointer) {
  FormulaWriter writer;
  return writer.offset(base, pointer) ? std::optional(writer.terms) : std::nullopt;
}

bool add_guards(Value* condition, bool outcome, std::vector<Formula>& guards) {
  return add_guards_within(condition, outcome, guards, 0);
}

}  // namespace surefoot::compiler::facts
