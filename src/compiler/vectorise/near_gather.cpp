#include "compiler/vectorise/near_gather.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>

#include "compiler/vectorise/across_lanes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

constexpr std::size_t most_values_visited = 64;
/// A gather of fewer numbers costs no more than the test.
constexpr unsigned least_lanes = 8;
constexpr unsigned byte_values = 256;

/// Whether the lanes' addresses follow from their ids alone, and by no factor like a row's length.
bool is_likely_near(const Wave& wave, Value* pointer) {
  SmallSetVector<Value*, 16> values;
  values.insert(pointer);
  for (std::size_t next = 0; next < values.size(); ++next) {
    auto* instruction = dyn_cast<Instruction>(values[next]);
    if (instruction == nullptr || !wave.varies(instruction)) continue;
    if (instruction->mayReadFromMemory() || next > most_values_visited) return false;
    const bool scales =
        is_contained({Instruction::Mul, Instruction::Shl}, instruction->getOpcode());
    for (Value* operand : instruction->operand_values()) {
      const auto stride = wave.strides.of(operand);
      if (scales && stride && stride->step != 0 && !wave.strides.of(instruction)) return false;
      values.insert(operand);
    }
  }
  return true;
}

/// What an address adds to its base, if that is one value which a byte would hold.
Value* offset_of_one_byte(GetElementPtrInst& place) {
  MapVector<Value*, APInt> terms;
  APInt constant(64, 0);
  if (!place.collectOffset(place.getDataLayout(), 64, terms, constant) || terms.size() != 1 ||
      !constant.isZero())
    return nullptr;
  const auto& [index, scale] = terms.front();
  const KnownBits known = computeKnownBits(index, place.getDataLayout());
  return scale.isOne() && known.isNonNegative() && known.getMaxValue().ult(byte_values) ? index
                                                                                        : nullptr;
}

class NearGather {
 public:
  NearGather(Wave& wave, LoadInst& load, const Addresses& addresses)
      : wave_(wave),
        builder_(wave.builder),
        load_(load),
        addresses_(addresses),
        element_(load.getType()->getScalarType()),
        size_(load.getDataLayout().getTypeStoreSize(element_)),
        alignment_(commonAlignment(load.getAlign(), size_)),
        in_register_(wave.target().vector_bytes / size_),
        window_bytes_(2 * wave.target().vector_bytes) {}

  Value* run() {
    const bool is_table = is_short_table();
    if (addresses_.base == nullptr || in_register_ < least_lanes || wave_.lanes < in_register_ ||
        element_->isPointerTy() || load_.getPointerAddressSpace() == private_space ||
        !(is_table || is_likely_near(wave_, load_.getPointerOperand()))) {
      return gather(addresses_.offsets, wave_.mask());
    }
    Parts results;
    for (unsigned first = 0; first < wave_.lanes; first += in_register_) {
      const auto order = createSequentialMask(first, in_register_, 0);
      results.push_back(one_register(builder_.CreateShuffleVector(addresses_.offsets, order),
                                     builder_.CreateShuffleVector(wave_.mask(), order), is_table));
    }
    return results.size() == 1 ? results[0] : concatenateVectors(builder_, results);
  }

 private:
  /// The size of a `constant` argument is not known, but a look at its start costs little.
  [[nodiscard]] bool is_short_table() const {
    if (!addresses_.is_base_readable) return false;
    if (const auto* variable = dyn_cast<GlobalVariable>(addresses_.base))
      return load_.getDataLayout().getTypeAllocSize(variable->getValueType()) <= window_bytes_;
    return load_.getPointerAddressSpace() == constant_space;
  }

  Value* gather(Value* offsets, Value* mask) {
    return builder_.CreateMaskedGather(mask->getType()->getWithNewType(element_),
                                       addresses_.at(builder_, offsets), alignment_, mask);
  }

  Value* one_register(Value* offsets, Value* mask, bool is_table) {
    mask = builder_.CreateFreeze(mask);
    offsets = builder_.CreateFreeze(offsets);
    const auto all = [&](std::int64_t number) {
      return ConstantInt::get(offsets->getType(), number);
    };
    const auto any = [&](Value* lanes) {
      return builder_.CreateIsNotNull(
          builder_.CreateBitCast(lanes, builder_.getIntNTy(in_register_)));
    };
    Value* lowest = builder_.getInt32(0);
    if (!is_table)
      lowest =
          builder_.CreateIntMinReduce(builder_.CreateSelect(mask, offsets, all(INT32_MAX)), true);
    Value* within = builder_.CreateSub(offsets, builder_.CreateVectorSplat(in_register_, lowest));
    Value* is_outside = builder_.CreateIsNotNull(
        builder_.CreateAnd(within, ConstantExpr::getNot(all(window_bytes_ - size_))));
    Value* start = addresses_.at(builder_, lowest);
    Value* is_near = builder_.CreateNot(any(builder_.CreateAnd(is_outside, mask)));
    // Its first number can be read, and so can the rest of that page.
    if (!is_table && !wave_.all_active()) is_near = builder_.CreateAnd(is_near, any(mask));
    if (!points_to_local(load_.getPointerOperand()))
      is_near = builder_.CreateAnd(is_near, wave_.is_within_a_page(start, window_bytes_));
    return wave_.choose(
        is_near,
        [&] {
          Value* window = builder_.CreateAlignedLoad(
              FixedVectorType::get(element_, 2 * in_register_), start, Align(1));
          Value* places = builder_.CreateLShr(within, std::countr_zero(size_));
          return Parts{pick_lanes(builder_, window, places, wave_.target())};
        },
        [&] { return Parts{gather(offsets, mask)}; })[0];
  }

  Wave& wave_;
  IRBuilder<>& builder_;
  LoadInst& load_;
  const Addresses& addresses_;
  Type* element_;
  unsigned size_;
  Align alignment_;
  unsigned in_register_;
  unsigned window_bytes_;
};

}  // namespace

Value* gather_numbers(Wave& wave, LoadInst& load, const Addresses& addresses) {
  return NearGather(wave, load, addresses).run();
}

std::optional<Parts> look_up_bytes(Wave& wave, LoadInst& load, function_ref<Parts()> otherwise) {
  constexpr unsigned most_registers = 4;
  const unsigned register_bytes = wave.target().vector_bytes;
  auto* place = dyn_cast<GetElementPtrInst>(load.getPointerOperand());
  if (!load.getType()->isIntegerTy(8) || place == nullptr ||
      wave.varies(place->getPointerOperand()) || byte_values > most_registers * register_bytes ||
      4 * wave.lanes < register_bytes) {
    return std::nullopt;
  }
  Value* offset = offset_of_one_byte(*place);
  if (offset == nullptr) return std::nullopt;
  IRBuilder<>& builder = wave.builder;
  Value* table = place->getPointerOperand();
  const auto from_registers = [&] {
    Value* words = builder.CreateAlignedLoad(
        FixedVectorType::get(builder.getInt32Ty(), byte_values / 4), table, Align(1));
    Value* index =
        builder.CreateZExtOrTrunc(wave.vector(offset), wave.vector_of(builder.getInt32Ty()));
    Value* word = pick_lanes(builder, words, builder.CreateLShr(index, 2), wave.target());
    Value* shifted = builder.CreateLShr(word, builder.CreateShl(builder.CreateAnd(index, 3), 3));
    return Parts{builder.CreateTrunc(shifted, wave.vector_of(load.getType()))};
  };
  return wave.choose(wave.is_within_a_page(table, byte_values), from_registers, otherwise);
}

}  // namespace surefoot::compiler
