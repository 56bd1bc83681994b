// Private variables that are still in memory: arrays with a variable index, mostly.

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>

#include "compiler/analysis/uniformity.hpp"
#include "compiler/vectorise/passes.hpp"
#include "compiler/vectorise/split.hpp"
#include "compiler/vectorise/wave_ops.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

using Accesses = SmallSetVector<Instruction*, 16>;

void set_flag(AllocaInst& variable, const char* kind) {
  variable.setMetadata(kind, MDNode::get(variable.getContext(), {}));
}

bool only_points_into(const Value* pointer, const AllocaInst& variable) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  return all_of(
      objects, [&](const Value* object) { return object == &variable || isa<UndefValue>(object); });
}

/// The loads, stores and block copies of a variable. Nothing if its address has any other use, or
/// if one of them could also be to other memory.
std::optional<Accesses> accesses_of(AllocaInst& variable) {
  SmallSetVector<Value*, 16> pointers;
  pointers.insert(&variable);
  Accesses accesses;
  for (std::size_t at = 0; at < pointers.size(); ++at) {
    for (const Use& use : pointers[at]->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst, AddrSpaceCastInst>(user) ||
          (isa<PHINode, SelectInst>(user) && only_points_into(user, variable))) {
        pointers.insert(user);
      } else if (isa<LoadInst, MemIntrinsic>(user) ||
                 (isa<StoreInst>(user) && use.getOperandNo() == 1)) {
        accesses.insert(user);
      } else if (!isa<ICmpInst>(user)) {
        return std::nullopt;
      }
    }
  }
  return accesses;
}

/// Whether every write is the same in all lanes, and made by all lanes that ever use the variable.
bool is_uniform(const AllocaInst& variable, const Accesses& accesses, const CanonicalCfg& cfg,
                const Uniformity& uniformity) {
  if (accesses.empty()) return true;
  const DominatorTree& dominators = cfg.dominators();
  BasicBlock* home = accesses.front()->getParent();
  for (Instruction* access : accesses)
    home = dominators.findNearestCommonDominator(home, access->getParent());
  while (cfg.loop_of(home) != nullptr) home = dominators[home]->getIDom()->getBlock();
  return all_of(accesses, [&](const Instruction* access) {
    const auto* copy = dyn_cast<MemIntrinsic>(access);
    if (isa<LoadInst>(access) ||
        (copy != nullptr && !only_points_into(copy->getRawDest(), variable)))
      return true;
    return !uniformity.varies(access) && !uniformity.diverged_since(home, access->getParent());
  });
}

/// The largest power of two that divides a pointer's offset in its variable. What an access claims
/// for its alignment is no proof, since kernels cast pointers.
Align offset_alignment(Value* pointer) {
  unsigned zeros = Value::MaxAlignmentExponent;
  SmallSetVector<Value*, 8> sources;
  sources.insert(pointer);
  for (std::size_t at = 0; at < sources.size(); ++at) {
    auto* source = dyn_cast<Instruction>(sources[at]);
    if (source == nullptr) continue;
    for (Value* operand : source->operand_values()) {
      if (operand->getType()->isPointerTy()) sources.insert(operand);
    }
    const auto* step = dyn_cast<GetElementPtrInst>(source);
    if (step == nullptr) continue;
    MapVector<Value*, APInt> terms;
    APInt constant(64, 0);
    if (!step->collectOffset(step->getDataLayout(), 64, terms, constant)) return {};
    zeros = std::min(zeros, constant.countr_zero());
    for (const auto& [index, scale] : terms) {
      const KnownBits known = computeKnownBits(index, step->getDataLayout());
      zeros = std::min(zeros, scale.countr_zero() + known.countMinTrailingZeros());
    }
  }
  return Align(std::uint64_t{1} << zeros);
}

/// The size of the largest number that is loaded or stored. Nothing if one could straddle two such.
std::optional<std::uint64_t> unit_of(const Accesses& accesses) {
  std::uint64_t unit = 1;
  for (Instruction* access : accesses) {
    if (isa<MemIntrinsic>(access) || getLoadStoreType(access)->isAggregateType())
      return std::nullopt;
    const std::uint64_t bits =
        access->getDataLayout().getTypeSizeInBits(getLoadStoreType(access)->getScalarType());
    if (bits < 8 || !isPowerOf2_64(bits) ||
        offset_alignment(getLoadStorePointerOperand(access)) < bits / 8)
      return std::nullopt;
    unit = std::max(unit, bits / 8);
  }
  return unit;
}

Value* offset_in(IRBuilder<>& builder, Value* pointer, AllocaInst& variable) {
  if (pointer == &variable) return builder.getInt32(0);
  if (auto* step = dyn_cast<GetElementPtrInst>(pointer)) {
    Value* before = offset_in(builder, step->getPointerOperand(), variable);
    return builder.CreateAdd(
        before, builder.CreateTrunc(emitGEPOffset(&builder, step->getDataLayout(), step),
                                    builder.getInt32Ty()));
  }
  Value* address = builder.CreatePtrToInt(pointer, builder.getInt32Ty());
  return builder.CreateSub(address, builder.CreatePtrToInt(&variable, builder.getInt32Ty()));
}

void make_room(AllocaInst& variable, std::uint64_t bytes) {
  variable.setAllocatedType(ArrayType::get(Type::getInt8Ty(variable.getContext()), bytes));
  variable.setAlignment(std::max(variable.getAlign(), Align(64)));
  set_flag(variable, wave_wide_metadata);
}

/// Pointers keep their old values, and each access turns its own into the address for its lane.
void interleave(AllocaInst& variable, std::uint64_t unit, unsigned lanes) {
  for (Instruction* access : Accesses(accesses_of(variable).value())) split_access(*access);
  for (Instruction* access : Accesses(accesses_of(variable).value())) {
    IRBuilder<> builder(access);
    Use& pointer = access->getOperandUse(isa<StoreInst>(access) ? 1 : 0);
    const std::uint64_t size = access->getDataLayout().getTypeStoreSize(getLoadStoreType(access));
    Value* offset = offset_in(builder, pointer, variable);
    Value* within = size == unit ? builder.getInt32(0) : builder.CreateAnd(offset, unit - 1);
    Value* row = builder.CreateMul(builder.CreateSub(offset, within), builder.getInt32(lanes));
    Value* column =
        builder.CreateMul(create_wave_op(builder, WaveOp::lane), builder.getInt32(unit));
    Value* place = builder.CreateAdd(builder.CreateAdd(row, within), column);
    pointer.set(
        builder.CreateInBoundsPtrAdd(&variable, builder.CreateSExt(place, builder.getInt64Ty())));
    if (auto* load = dyn_cast<LoadInst>(access)) {
      load->setAlignment(Align(size));
    } else {
      cast<StoreInst>(access)->setAlignment(Align(size));
    }
  }
  make_room(variable, alignTo(size_of(variable), unit) * lanes);
  set_flag(variable, interleaved_metadata);
}

void place_side_by_side(AllocaInst& variable, unsigned lanes) {
  const std::uint64_t size = alignTo(size_of(variable), variable.getAlign());
  IRBuilder<> builder(&*variable.getParent()->getFirstNonPHIOrDbgOrAlloca());
  Value* offset = builder.CreateMul(create_wave_op(builder, WaveOp::lane), builder.getInt32(size));
  Value* own = builder.CreateInBoundsPtrAdd(
      &variable, builder.CreateZExt(offset, builder.getInt64Ty(), "", true));
  variable.replaceUsesWithIf(own, [&](const Use& use) { return use.getUser() != own; });
  make_room(variable, size * lanes);
}

/// The size of the pieces in which to copy a variable: that of its numbers, if they are all alike.
std::uint64_t piece_size(const AllocaInst& variable) {
  Type* type = variable.getAllocatedType();
  while (type->isArrayTy()) type = type->getArrayElementType();
  return type->isStructTy()
             ? 4
             : variable.getDataLayout().getTypeAllocSize(type->getScalarType()).getFixedValue();
}

}  // namespace

Result<void> find_uniform_private(Module& module, Compilation& compilation) {
  Function& function = kernel_function(module);
  if (compilation.options.lanes == 1 || all_of_kind<AllocaInst>(function).empty()) return {};
  const CanonicalCfg cfg(function);
  if (!cfg.is_reducible()) return {};
  std::vector<std::pair<AllocaInst*, Accesses>> candidates;
  for (AllocaInst* variable : all_of_kind<AllocaInst>(function)) {
    if (auto accesses = accesses_of(*variable)) {
      set_flag(*variable, wave_wide_metadata);
      candidates.emplace_back(variable, *std::move(accesses));
    }
  }
  for (bool changed = true; changed && !candidates.empty();) {
    const Uniformity uniformity(cfg, UniformityScope::wave);
    changed = 0 != std::erase_if(candidates, [&](const auto& candidate) {
                if (is_uniform(*candidate.first, candidate.second, cfg, uniformity)) return false;
                candidate.first->setMetadata(wave_wide_metadata, nullptr);
                return true;
              });
  }
  return {};
}

Result<void> lay_out_private(Module& module, Compilation& compilation) {
  std::vector<AllocaInst*> variables = all_of_kind<AllocaInst>(kernel_function(module));
  std::erase_if(variables, [](const AllocaInst* variable) {
    return variable->hasMetadata(wave_wide_metadata);
  });
  for (AllocaInst* variable : variables) {
    for (Instruction* access : accesses_of(*variable).value_or(Accesses())) {
      if (auto* copy = dyn_cast<MemIntrinsic>(access))
        split_block_copy(*copy, piece_size(*variable));
    }
  }
  for (AllocaInst* variable : variables) {
    const auto accesses = accesses_of(*variable);
    const auto unit = accesses ? unit_of(*accesses) : std::nullopt;
    if (unit) {
      interleave(*variable, *unit, compilation.shape.lanes);
    } else {
      place_side_by_side(*variable, compilation.shape.lanes);
    }
  }
  return {};
}

}  // namespace surefoot::compiler
