#include <llvm/ADT/MapVector.h>

#include "compiler/vectorise/wave.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// An index as 32 bits. Narrowing each step spares the vectors of 64 bits that it would start from.
Value* narrow_index(Wave& wave, Value* index, unsigned depth = 0) {
  IRBuilder<>& builder = wave.builder;
  Type* narrow = builder.getInt32Ty();
  if (!wave.varies(index)) return wave.splat(builder.CreateSExtOrTrunc(index, narrow));
  if (const auto stride = wave.strides.of(index);
      stride && !stride->checked && index->getType()->isIntegerTy(64)) {
    return builder.CreateAdd(wave.splat(builder.CreateTrunc(wave.affine(index).first, narrow)),
                             wave.steps(narrow, stride->step));
  }
  if (isa<ZExtInst, SExtInst>(index)) {
    return builder.CreateIntCast(wave.vector(cast<User>(index)->getOperand(0)),
                                 wave.vector_of(narrow), isa<SExtInst>(index));
  }
  const auto* operation = dyn_cast<BinaryOperator>(index);
  if (operation != nullptr && depth < 4 && index->getType()->isIntegerTy(64) &&
      is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul},
                   operation->getOpcode())) {
    Value* left = narrow_index(wave, operation->getOperand(0), depth + 1);
    return builder.CreateBinOp(operation->getOpcode(), left,
                               narrow_index(wave, operation->getOperand(1), depth + 1));
  }
  return builder.CreateSExtOrTrunc(wave.vector(index), wave.vector_of(narrow));
}

/// Two addresses in one small buffer are less than 2^31 apart, so their distance may be computed
/// with arithmetic that wraps at 32 bits.
std::optional<Addresses> near_addresses(Wave& wave, Value* pointer) {
  constexpr unsigned address_bits = 64;
  MapVector<Value*, APInt> terms;
  APInt constant(address_bits, 0);
  Value* base = pointer;
  for (bool in_bounds = true;
       wave.varies(base) || (!in_bounds && !isa<Argument, AllocaInst, GlobalVariable>(base));) {
    auto* step = dyn_cast<GetElementPtrInst>(base);
    if (step == nullptr ||
        !step->collectOffset(step->getDataLayout(), address_bits, terms, constant))
      return std::nullopt;
    in_bounds = in_bounds && step->isInBounds();
    base = step->getPointerOperand();
  }
  IRBuilder<>& builder = wave.builder;
  const auto narrow = [&](const APInt& number) {
    return wave.splat(builder.getInt(number.trunc(32)));
  };
  Value* offsets = narrow(constant);
  for (const auto& [index, scale] : terms) {
    offsets =
        builder.CreateAdd(builder.CreateMul(narrow_index(wave, index), narrow(scale)), offsets);
  }
  return Addresses{pointer->getType(), base, offsets};
}

}  // namespace

Value* Addresses::at(IRBuilder<>& builder, Value* offset) const {
  if (base != nullptr) return builder.CreatePtrAdd(base, offset);
  return builder.CreateIntToPtr(offset, offset->getType()->getWithNewType(type));
}

Addresses addresses_of(Wave& wave, Value* pointer) {
  IRBuilder<>& builder = wave.builder;
  if (const auto stride = wave.strides.of(pointer); stride && !stride->checked) {
    return {pointer->getType(), wave.affine(pointer).first,
            wave.steps(builder.getInt32Ty(), stride->step)};
  }
  if (wave.compilation.facts.small) {
    if (const auto near = near_addresses(wave, pointer)) return *near;
  }
  return {pointer->getType(), nullptr,
          builder.CreatePtrToInt(wave.vector(pointer), wave.vector_of(builder.getInt64Ty()))};
}

}  // namespace surefoot::compiler
