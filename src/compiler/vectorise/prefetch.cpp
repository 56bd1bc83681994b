// In `table[indices[k]]` the processor sees the indices coming, but not the places in the table.
// Nor can it follow a stream for each row of a tile.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>

#include "compiler/vectorise/access.hpp"
#include "compiler/vectorise/wave.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// In indices.
constexpr unsigned prefetch_distance = 48;
constexpr std::int64_t tiles_ahead = 2;
constexpr std::int64_t line_bytes = 64;

void prefetch(IRBuilder<>& builder, Value* address) {
  constexpr unsigned for_reading = 0;
  constexpr unsigned all_levels = 3;
  constexpr unsigned data = 1;
  builder.CreateIntrinsic(Intrinsic::prefetch, address->getType(),
                          {address, builder.getInt32(for_reading), builder.getInt32(all_levels),
                           builder.getInt32(data)});
}

/// The load of neighbouring indices that `place` depends on, if nothing else in it varies.
LoadInst* indices_of(const Wave& wave, GetElementPtrInst& place) {
  const auto varies = [&](const Use& use) { return use.getOperandNo() != 1 && wave.varies(use); };
  if (place.getNumIndices() == 0 || any_of(place.operands(), varies)) return nullptr;
  Value* index = place.getOperand(1);
  if (isa<ZExtInst, SExtInst>(index)) index = cast<User>(index)->getOperand(0);
  auto* load = dyn_cast<LoadInst>(index);
  if (load == nullptr || !load->isSimple() || load->getPointerAddressSpace() != global_space ||
      pattern_of(*load, wave.strides) != AccessPattern::contiguous)
    return nullptr;
  return wave.strides.of(load->getPointerOperand())->checked ? nullptr : load;
}

Value* is_large(IRBuilder<>& builder, const Argument& table) {
  Module& module = *builder.GetInsertBlock()->getModule();
  Value* bits = builder.CreateLoad(
      builder.getInt64Ty(), module.getOrInsertGlobal(large_buffers_name, builder.getInt64Ty()));
  return builder.CreateTrunc(builder.CreateLShr(bits, table.getArgNo()), builder.getInt1Ty());
}

void prefetch_from(Wave& wave, GetElementPtrInst& place, LoadInst& indices, Value* first) {
  IRBuilder<>& builder = wave.builder;
  const Value* index = place.getOperand(1);
  for (unsigned lane = 0; lane < wave.lanes; ++lane) {
    Value* later = builder.CreateAlignedLoad(
        indices.getType(),
        builder.CreateConstGEP1_64(indices.getType(), first, prefetch_distance + lane),
        indices.getAlign());
    Value* address =
        builder.CreateGEP(place.getSourceElementType(), place.getPointerOperand(),
                          builder.CreateIntCast(later, index->getType(), isa<SExtInst>(index)));
    prefetch(builder, address);
  }
}

}  // namespace

void prefetch_next_tiles(Wave& wave, Instruction& access, Value* first) {
  const auto& [width, height, depth] = wave.compilation.facts.local_size;
  const std::int64_t step = wave.strides.of(getLoadStorePointerOperand(&access)).value().step;
  const std::int64_t bytes = step * wave.lanes;
  if (height <= 1 || getLoadStoreAddressSpace(&access) != global_space || bytes < line_bytes / 2)
    return;
  for (std::int64_t at = 0; at < bytes; at += line_bytes) {
    prefetch(wave.builder, wave.builder.CreatePtrAdd(
                               first, wave.builder.getInt64(at + tiles_ahead * width * step)));
  }
}

void prefetch_ahead(Wave& wave, LoadInst& gather) {
  auto* place = dyn_cast<GetElementPtrInst>(gather.getPointerOperand());
  if (place == nullptr || place->getAddressSpace() != global_space) return;
  const auto* table = dyn_cast<Argument>(getUnderlyingObject(place));
  LoadInst* indices = indices_of(wave, *place);
  if (table == nullptr || table->getArgNo() >= 64 || indices == nullptr) return;
  if (!wave.prefetched.insert({table, indices}).second) return;

  IRBuilder<>& builder = wave.builder;
  Value* first = wave.affine(indices->getPointerOperand()).first;
  const std::uint64_t bytes =
      (prefetch_distance + wave.lanes) * indices->getType()->getIntegerBitWidth() / 8;
  Value* large = is_large(builder, *table);
  wave.choose(
      builder.CreateAnd(wave.is_within_a_page(first, bytes), large),
      [&] {
        prefetch_from(wave, *place, *indices, first);
        return Parts{};
      },
      [] { return Parts{}; });
}

}  // namespace surefoot::compiler
