#include "compiler/analysis/strides.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/analysis/pointer_paths.hpp"
#include "compiler/vectorise/wave_ops.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;
using Rule = Stride::Rule;

namespace {

/// With this, a whole wave spans less than `small_limit` leaves free.
constexpr std::int64_t largest_step = 1 << 16;

std::int64_t wrapping_product(std::int64_t step, std::uint64_t factor) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(step) * factor);
}

bool is_tracked(const Type* type) {
  return type->isPointerTy() || (type->isIntegerTy() && type->getIntegerBitWidth() >= 8 &&
                                 type->getIntegerBitWidth() <= 64);
}

/// The window of an index that extends 32 bits, with any shift after that.
std::optional<Window> window_of_index(Value* index) {
  if (!index->getType()->isIntegerTy(64)) return std::nullopt;
  Value* extended = index;
  const APInt* shift = nullptr;
  if (!match(index, m_Shl(m_Value(extended), m_APInt(shift)))) extended = index;
  std::optional<Window> window = as_window(extended);
  if (!window || window->bits != 32) return std::nullopt;
  if (extended != index) window->shift += shift->getLimitedValue(64);
  window->is_signed |= match(extended, m_NNegZExt(m_Value()));
  return window->shift <= 8 ? window : std::nullopt;
}

bool has_unsigned_window(const GetElementPtrInst& address) {
  return any_of(address.indices(), [](Value* index) {
    const auto window = window_of_index(index);
    return window && !window->is_signed;
  });
}

std::optional<Stride> normalised(std::optional<Stride> stride, const Type* type) {
  if (stride && type->isIntegerTy())
    stride->step = SignExtend64(stride->step, type->getIntegerBitWidth());
  if (stride && (stride->step > largest_step || stride->step < -largest_step)) return std::nullopt;
  return stride;
}

}  // namespace

std::optional<Window> as_window(Value* value) {
  Value* source = nullptr;
  const APInt* amount = nullptr;
  const APInt* other = nullptr;
  const unsigned width = value->getType()->getScalarSizeInBits();
  if (match(value, m_ZExtOrSExt(m_Value(source)))) {
    return Window{source, source->getType()->getScalarSizeInBits(), isa<SExtInst>(value)};
  }
  if (match(value, m_And(m_Value(source), m_APInt(amount))) && amount->isMask()) {
    return Window{source, amount->countr_one(), false};
  }
  if (match(value, m_AShr(m_Shl(m_Value(source), m_APInt(amount)), m_APInt(other))) &&
      amount->ult(width) && other->ule(*amount)) {
    const auto left = static_cast<unsigned>(amount->getZExtValue());
    return Window{source, width - left, true, left - static_cast<unsigned>(other->getZExtValue())};
  }
  return std::nullopt;
}

Strides::Strides(const CanonicalCfg& cfg, const Uniformity& uniformity, unsigned lanes, bool small)
    : uniformity_(uniformity), lanes_(lanes), small_(small) {
  known_[ImplicitArgs(*cfg.order().front()->getParent()).field(Field::local_id, 0)] = Stride{1};
  for (const BasicBlock* block : cfg.order()) {
    for (const Instruction& instruction : *block) {
      const auto* address = dyn_cast<GetElementPtrInst>(&instruction);
      if (small && address != nullptr && uniformity.varies(address) &&
          has_unsigned_window(*address) && only_moves_forward(*address))
        forward_.insert(address);
    }
  }
  // A phi starts with the stride of its first input, and loses it if a later one disagrees.
  for (bool changed = true; changed;) {
    changed = false;
    for (BasicBlock* block : cfg.order()) {
      for (Instruction& instruction : *block) {
        if (!uniformity.varies(&instruction) || !is_tracked(instruction.getType())) continue;
        std::optional<Stride> stride = normalised(derive(instruction), instruction.getType());
        const auto [entry, is_new] = known_.try_emplace(&instruction, stride);
        std::optional<Stride>& old = entry->second;
        if (!old || !stride || old->step != stride->step) stride.reset();
        if (stride) stride->checked |= old->checked;
        changed |= is_new || old != stride;
        old = stride;
      }
    }
  }
}

std::optional<Stride> Strides::of(const Value* value) const {
  return uniformity_.varies(value) ? known_.lookup(value) : Stride{};
}

std::optional<Window> Strides::harmless_window(const GetElementPtrInst& address,
                                               Value* index) const {
  if (!small_ || !address.isInBounds()) return std::nullopt;
  std::optional<Window> window = window_of_index(index);
  if (!window || !(window->is_signed || forward_.contains(&address))) return std::nullopt;
  window->is_signed = true;
  return window;
}

std::optional<Stride> Strides::derive(Instruction& instruction) const {
  if (is_wave_op(&instruction, WaveOp::lane)) return Stride{1};
  if (const auto* phi = dyn_cast<PHINode>(&instruction)) return of_phi(*phi);
  if (const auto* address = dyn_cast<GetElementPtrInst>(&instruction)) return of_address(*address);
  if (const auto* select = dyn_cast<SelectInst>(&instruction)) return of_select(*select);
  if (const auto window = as_window(&instruction)) return of_window(instruction, *window);
  if (isa<TruncInst, FreezeInst, AddrSpaceCastInst>(instruction)) {
    const auto input = of(instruction.getOperand(0));
    return input ? std::optional(Stride{input->step, input->checked}) : std::nullopt;
  }
  if (isa<BinaryOperator, MinMaxIntrinsic>(instruction)) return of_arithmetic(instruction);
  return std::nullopt;
}

std::optional<Stride> Strides::of_phi(const PHINode& phi) const {
  if (uniformity_.is_join(phi.getParent())) return std::nullopt;
  std::optional<Stride> common;
  for (const Value* input : phi.incoming_values()) {
    if (isa<UndefValue>(input) || (uniformity_.varies(input) && !known_.contains(input))) continue;
    const auto stride = of(input);
    if (!stride || (common && common->step != stride->step)) return std::nullopt;
    common = Stride{stride->step, stride->checked || (common && common->checked)};
  }
  return common;
}

std::optional<Stride> Strides::of_address(const GetElementPtrInst& address) const {
  const auto base = of(address.getPointerOperand());
  if (!base) return std::nullopt;
  Stride sum{base->step, base->checked};
  for (auto at = gep_type_begin(address); at != gep_type_end(address); ++at) {
    Value* index = at.getOperand();
    if (!uniformity_.varies(index)) continue;
    const auto window = harmless_window(address, index);
    const auto stride = of(window ? window->source : index);
    const std::uint64_t size = at.getSequentialElementStride(address.getDataLayout());
    if (!stride || !index->getType()->isIntegerTy(64) || size == 0) return std::nullopt;
    sum.step += wrapping_product(stride->step, size << (window ? window->shift : 0));
    sum.checked |= stride->checked;
  }
  return sum;
}

std::optional<Stride> Strides::of_select(const SelectInst& select) const {
  const auto yes = of(select.getTrueValue());
  const auto no = of(select.getFalseValue());
  if (!yes || !no) return std::nullopt;
  if (!uniformity_.varies(select.getCondition())) {
    if (yes->step == no->step) return Stride{yes->step, yes->checked || no->checked};
  } else {
    // A test on ids usually comes out alike for neighbours. A test on data does not.
    const auto* test = dyn_cast<ICmpInst>(select.getCondition());
    if (test == nullptr || !of(test->getOperand(0)) || !of(test->getOperand(1)))
      return std::nullopt;
  }
  const std::int64_t step = std::max(yes->step, no->step);
  return step > 0 ? std::optional(Stride{step, true, Rule::choice}) : std::nullopt;
}

std::optional<Stride> Strides::of_window(const Instruction& instruction,
                                         const Window& window) const {
  const auto input = of(window.source);
  if (!input || !is_tracked(window.source->getType()) || window.shift > 16) return std::nullopt;
  const std::int64_t span = std::abs(input->step) * (lanes_ - 1);
  if (window.bits < 32 && span >= std::int64_t{1} << window.bits) return std::nullopt;
  // If no active lane is negative, then counting down from one to the first cannot overflow.
  const bool cannot_wrap =
      isa<ZExtInst>(instruction) && window.bits == 32 && input->step >= 0 &&
      (instruction.hasNonNeg() || isKnownNonNegative(window.source, instruction.getDataLayout()));
  return Stride{input->step * (1 << window.shift), input->checked || !cannot_wrap,
                cannot_wrap ? Rule::same : Rule::window};
}

std::optional<Stride> Strides::of_arithmetic(const Instruction& instruction) const {
  const auto left = of(instruction.getOperand(0));
  const auto right = of(instruction.getOperand(1));
  if (!left || !right) return std::nullopt;
  const bool checked = left->checked || right->checked;
  const APInt* constant = nullptr;
  if (match(&instruction, m_AddLike(m_Value(), m_Value())))
    return Stride{left->step + right->step, checked};
  if (instruction.getOpcode() == Instruction::Sub) return Stride{left->step - right->step, checked};
  if (match(&instruction, m_Not(m_Value()))) return Stride{-left->step - right->step, checked};
  if (match(&instruction, m_Mul(m_Value(), m_APInt(constant)))) {
    return Stride{wrapping_product(left->step, constant->getSExtValue()), checked};
  }
  if (match(&instruction, m_Shl(m_Value(), m_APInt(constant))) && constant->ult(32)) {
    return Stride{wrapping_product(left->step, std::uint64_t{1} << constant->getZExtValue()),
                  checked};
  }
  if (left->step == 0 && right->step == 0 && !instruction.isIntDivRem()) return Stride{0, checked};
  if (!uniformity_.varies(instruction.getOperand(1))) return of_pieces(instruction, *left);
  if (isa<MinMaxIntrinsic>(instruction) && !uniformity_.varies(instruction.getOperand(0))) {
    return of_pieces(instruction, *right);
  }
  return std::nullopt;
}

std::optional<Stride> Strides::of_pieces(const Instruction& instruction, Stride input) const {
  if (input.step < 0 || instruction.getType()->getIntegerBitWidth() < 32) return std::nullopt;
  if (isa<MinMaxIntrinsic>(instruction)) return Stride{input.step, true, Rule::ends};
  const APInt* constant = nullptr;
  match(instruction.getOperand(1), m_APInt(constant));
  std::uint64_t piece = 0;
  if (instruction.isIntDivRem()) {
    piece = constant != nullptr ? constant->getZExtValue() : UINT64_MAX;
  } else if (constant != nullptr && match(&instruction, m_Shr(m_Value(), m_Value()))) {
    piece = std::uint64_t{1} << constant->getLimitedValue(63);
  } else if (constant != nullptr && instruction.getOpcode() == Instruction::And &&
             constant->isShiftedMask() && constant->countl_zero() <= 1) {
    piece = std::uint64_t{1} << constant->countr_zero();
  }
  if (piece == 0 || piece < static_cast<std::uint64_t>(input.step) * lanes_) return std::nullopt;
  const bool is_remainder =
      is_contained({Instruction::URem, Instruction::SRem}, instruction.getOpcode());
  return Stride{is_remainder ? input.step : 0, true, Rule::ends};
}

}  // namespace surefoot::compiler
