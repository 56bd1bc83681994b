#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>

#include "compiler/vectorise/access.hpp"
#include "compiler/vectorise/wave.hpp"
#include "compiler/workgroup/work_item.hpp"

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

/// Whether a pointer is the start of a buffer or variable, or a choice among such.
bool is_object_start(const Value* pointer) {
  SmallSetVector<const Value*, 8> choices;
  choices.insert(pointer);
  for (std::size_t at = 0; at < choices.size(); ++at) {
    if (isa<Argument, AllocaInst, GlobalVariable>(choices[at])) continue;
    if (!isa<PHINode, SelectInst, AddrSpaceCastInst>(choices[at])) return false;
    for (const Value* operand : cast<User>(choices[at])->operand_values()) {
      if (operand->getType()->isPointerTy()) choices.insert(operand);
    }
  }
  return true;
}

/// The start of the memory that a uniform pointer came from, or null if that is not known. The
/// pointer itself will not do: kernels move theirs far outside a buffer, and index back into it.
Value* origin_of(Value* pointer, Function& function) {
  if (is_object_start(pointer)) return pointer;
  if (points_to_local(pointer)) return ImplicitArgs(function).locals();
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  const bool is_known =
      objects.size() == 1 && isa<Argument, AllocaInst, GlobalVariable>(objects[0]);
  return is_known ? const_cast<Value*>(objects[0]) : nullptr;
}

/// An address in a small buffer is less than 2^31 from its start, so the distance may be computed
/// with arithmetic that wraps at 32 bits.
std::optional<Addresses> near_addresses(Wave& wave, Value* pointer) {
  constexpr unsigned address_bits = 64;
  MapVector<Value*, APInt> terms;
  APInt constant(address_bits, 0);
  Value* base = pointer;
  while (auto* step = dyn_cast<GEPOperator>(base)) {
    const DataLayout& layout = wave.builder.GetInsertBlock()->getDataLayout();
    if (!step->collectOffset(layout, address_bits, terms, constant)) return std::nullopt;
    base = step->getPointerOperand();
  }
  if (wave.varies(base)) return std::nullopt;
  Value* origin = origin_of(base, *wave.builder.GetInsertBlock()->getParent());
  if (origin == nullptr) return std::nullopt;
  IRBuilder<>& builder = wave.builder;
  origin = builder.CreateAddrSpaceCast(origin, pointer->getType());
  Type* narrow = builder.getInt32Ty();
  Value* uniform = builder.getInt(constant.trunc(32));
  if (origin != base) {
    Value* distance = builder.CreatePtrDiff(builder.getInt8Ty(), base, origin);
    uniform = builder.CreateAdd(builder.CreateTrunc(distance, narrow), uniform);
  }
  Value* offsets = Constant::getNullValue(wave.vector_of(narrow));
  for (const auto& [index, wide_scale] : terms) {
    Value* scale = builder.getInt(wide_scale.trunc(32));
    if (wave.varies(index)) {
      offsets = builder.CreateAdd(builder.CreateMul(narrow_index(wave, index), wave.splat(scale)),
                                  offsets);
    } else {
      uniform = builder.CreateAdd(
          builder.CreateMul(builder.CreateSExtOrTrunc(index, narrow), scale), uniform);
    }
  }
  return Addresses{pointer->getType(), origin, builder.CreateAdd(offsets, wave.splat(uniform)),
                   true};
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
  // The lanes' offsets then stay the same throughout the loop.
  if (auto* row = dyn_cast<GetElementPtrInst>(pointer);
      row != nullptr && row->hasMetadata(row_metadata) && !wave.varies(row->getOperand(1))) {
    if (const auto near = near_addresses(wave, row->getPointerOperand()))
      return {near->type, builder.CreatePtrAdd(near->base, row->getOperand(1)), near->offsets};
  }
  if (wave.compilation.facts.small) {
    if (const auto near = near_addresses(wave, pointer)) return *near;
  }
  return {pointer->getType(), nullptr,
          builder.CreatePtrToInt(wave.vector(pointer), wave.vector_of(builder.getInt64Ty()))};
}

}  // namespace surefoot::compiler
