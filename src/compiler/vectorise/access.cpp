#include "compiler/vectorise/access.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>

#include "compiler/vectorise/interleaved.hpp"
#include "compiler/vectorise/near_gather.hpp"
#include "compiler/vectorise/transpose.hpp"
#include "compiler/vectorise/wave.hpp"
#include "compiler/vectorise/wave_ops.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// In elements. Past this, shuffling whole records costs more than fetching the fields.
constexpr std::int64_t widest_sparse_record = 4;

unsigned element_count(const Type* type) {
  return type->isVectorTy() ? cast<FixedVectorType>(type)->getNumElements() : 1;
}

/// A load or a store. Its block has an active lane.
class Access {
 public:
  Access(Wave& wave, Instruction& instruction)
      : wave_(wave),
        builder_(wave.builder),
        instruction_(instruction),
        pointer_(getLoadStorePointerOperand(&instruction)),
        element_(getLoadStoreType(&instruction)->getScalarType()),
        count_(element_count(getLoadStoreType(&instruction))),
        size_(instruction.getDataLayout().getTypeStoreSize(element_)),
        alignment_(commonAlignment(getLoadStoreAlignment(&instruction), size_)),
        pattern_(pattern_of(instruction, wave.strides)) {}

  std::optional<Parts> load() {
    if (pattern_ == AccessPattern::per_lane) return std::nullopt;
    if (pattern_ == AccessPattern::scattered) {
      prefetch_ahead(wave_, cast<LoadInst>(instruction_));
      if (!is_evenly_spaced()) {
        const auto found =
            look_up_bytes(wave_, cast<LoadInst>(instruction_), [&] { return gather(); });
        return found ? *found : gather();
      }
      return if_stride_holds([&](Value* first) { return load_each(addresses_from(first)); },
                             [&] { return gather(); },
                             is_own_memory() ? Needs::stride : Needs::all_lanes);
    }
    if (is_dense_record()) wave_.interleaved[&instruction_] = load_interleaved();
    return if_stride_holds([&](Value* first) { return load_from(first); },
                           [&] { return gather(); });
  }

  std::optional<Parts> store() {
    if (pattern_ == AccessPattern::per_lane) return std::nullopt;
    if (Value* records =
            is_dense_record() ? compute_interleaved(wave_, instruction_.getOperand(0)) : nullptr) {
      return if_stride_holds(
          [&](Value* first) { return store_dense(first, records); },
          [&] { return store_each(addresses_of(wave_, pointer_), deinterleave(wave_, records)); });
    }
    const bool is_spaced = is_evenly_spaced() && (count_ == 1 || moves_in_pieces());
    if (pattern_ == AccessPattern::scattered && !is_spaced && !is_sparse_record()) return scatter();
    const Parts values = wave_.parts(instruction_.getOperand(0));
    if (pattern_ == AccessPattern::scattered && is_sparse_record()) {
      return if_stride_holds([&](Value* first) { return store_sparse(first, values); },
                             [&] { return scatter(); });
    }
    if (pattern_ == AccessPattern::scattered) {
      return if_stride_holds([&](Value* first) { return store_spaced(first, values); },
                             [&] { return scatter(); }, Needs::all_lanes);
    }
    return if_stride_holds([&](Value* first) { return store_to(first, values); },
                           [&] { return scatter(); });
  }

 private:
  enum class Needs : std::uint8_t { stride, all_lanes };

  Parts if_stride_holds(function_ref<Parts(Value*)> usual, function_ref<Parts()> otherwise,
                        Needs needs = Needs::stride) {
    const AffineValue known = wave_.affine(pointer_);
    Value* holds = isa<Constant>(known.holds) ? known.holds : builder_.CreateFreeze(known.holds);
    if (needs == Needs::all_lanes && !wave_.all_active())
      holds = builder_.CreateAnd(wave_.mask_is_full(), holds);
    return wave_.choose(holds, [&] { return usual(known.first); }, otherwise);
  }

  /// Whether each lane is at a constant distance from the last. Accesses with
  /// those displacements then beat a gather or a scatter.
  [[nodiscard]] bool is_evenly_spaced() const {
    const auto stride = wave_.strides.of(pointer_);
    return stride && isInt<24>(stride->step);
  }

  [[nodiscard]] bool is_dense_record() const {
    return pattern_ == AccessPattern::records && record_length() == count_ && size_ >= 4 &&
           count_ > 1 && wave_.target().has_masked_access(size_) && wave_.lanes >= 4;
  }

  Value* mask_of_records() {
    return builder_.CreateShuffleVector(wave_.mask(), createReplicatedMask(count_, wave_.lanes));
  }

  /// It is dead code unless `compute_interleaved` finds a use for it.
  Value* load_interleaved() {
    Type* type = FixedVectorType::get(element_, wave_.lanes * count_);
    const auto from = [&](Value* first) {
      const auto plain = [&] { return Parts{builder_.CreateAlignedLoad(type, first, alignment_)}; };
      if (wave_.all_active() || is_own_memory()) return plain();
      return wave_.choose(wave_.mask_is_full(), plain, [&] {
        return Parts{builder_.CreateMaskedLoad(type, first, alignment_, mask_of_records())};
      });
    };
    return if_stride_holds(from, [&] { return Parts{interleave(wave_, gather())}; })[0];
  }

  Parts store_dense(Value* first, Value* records) {
    const auto plain = [&] { return store_whole(first, records); };
    return wave_.choose(wave_.all_active() ? builder_.getTrue() : wave_.mask_is_full(), plain, [&] {
      builder_.CreateMaskedStore(records, first, alignment_, mask_of_records());
      return Parts{};
    });
  }

  /// Whether a store fills enough of the lanes' records to be made with a mask for the rest.
  [[nodiscard]] bool is_sparse_record() const {
    const auto stride = wave_.strides.of(pointer_);
    return wave_.target().fast_masked_stores && stride && stride->step % size_ == 0 &&
           stride->step > count_ * size_ && stride->step <= widest_sparse_record * size_;
  }

  /// It is soon read again, and a masked store is not forwarded to a load.
  [[nodiscard]] bool is_private() const {
    return isa<AllocaInst>(getUnderlyingObject(pointer_)) && is_own_memory();
  }

  [[nodiscard]] bool has_masked_instructions() const {
    return wave_.target().has_masked_access(size_);
  }

  /// Whether the memory of the lanes that are not active may be read and written back. It must
  /// exist, and no other thread may use it.
  [[nodiscard]] bool is_own_memory() const {
    const auto* variable = dyn_cast<AllocaInst>(getUnderlyingObject(pointer_));
    if (variable != nullptr)
      return variable->hasMetadata(interleaved_metadata) && pattern_ == AccessPattern::contiguous;
    const std::uint64_t reach =
        std::abs(wave_.strides.of(pointer_)->step) * wave_.lanes + count_ * size_;
    return points_to_local(pointer_) && reach <= local_padding;
  }

  /// Whether `bytes` from `first` can be read at once, given that an active lane reads among them.
  /// Where no load takes a mask, it is worth asking whether they share that lane's page.
  Value* may_read_whole(Value* first, std::uint64_t bytes) {
    if (wave_.target().smallest_masked_element != 0 || bytes > smallest_page / 8)
      return wave_.mask_is_full();
    return wave_.is_within_a_page(first, bytes);
  }

  [[nodiscard]] unsigned record_length() const { return wave_.strides.of(pointer_)->step / size_; }

  Value* element_at(Value* first, std::int64_t index) {
    return builder_.CreateGEP(element_, first, builder_.getInt64(index));
  }

  [[nodiscard]] Records records() const { return {element_, count_, alignment_}; }
  [[nodiscard]] bool moves_in_pieces() const { return records().suit_pieces(wave_.lanes); }

  Addresses addresses_from(Value* first) {
    return {first->getType(), first,
            wave_.steps(builder_.getInt32Ty(), wave_.strides.of(pointer_)->step)};
  }

  Parts each_of(const Addresses& addresses) {
    Parts each;
    for (unsigned lane = 0; lane < wave_.lanes; ++lane)
      each.push_back(
          addresses.at(builder_, builder_.CreateExtractElement(addresses.offsets, lane)));
    return each;
  }

  Value* load_run(Value* address, Value* mask) {
    Type* type = mask->getType()->getWithNewType(element_);
    if (wave_.all_active() || is_own_memory())
      return builder_.CreateAlignedLoad(type, address, alignment_);
    const auto masked = [&] {
      return Parts{builder_.CreateMaskedLoad(type, address, alignment_, mask)};
    };
    if (has_masked_instructions()) return masked()[0];
    return wave_.choose(
        may_read_whole(address, wave_.lanes * size_),
        [&] { return Parts{builder_.CreateAlignedLoad(type, address, alignment_)}; }, masked)[0];
  }

  Parts load_from(Value* first) {
    prefetch_next_tiles(wave_, instruction_, first);
    if (pattern_ == AccessPattern::records) return load_records(first);
    Parts parts;
    for (std::int64_t at = 0; at < count_; ++at) {
      if (pattern_ == AccessPattern::one_address) {
        parts.push_back(
            wave_.splat(builder_.CreateAlignedLoad(element_, element_at(first, at), alignment_)));
      } else if (pattern_ == AccessPattern::contiguous) {
        parts.push_back(load_run(element_at(first, at), wave_.mask()));
      } else {
        Value* mask = builder_.CreateVectorReverse(wave_.mask());
        parts.push_back(
            builder_.CreateVectorReverse(load_run(element_at(first, at + 1 - wave_.lanes), mask)));
      }
    }
    return parts;
  }

  Parts load_records(Value* first) {
    const auto whole = [&] {
      if (moves_in_pieces())
        return load_in_pieces(wave_, records(), each_of(addresses_from(first)));
      // Nothing past the last lane's last field may be read, so the second half is read early.
      const unsigned length = record_length();
      const unsigned half = wave_.lanes * length / 2;
      const unsigned spare = length - count_;
      Type* type = FixedVectorType::get(element_, half);
      Value* low = builder_.CreateAlignedLoad(type, first, alignment_);
      Value* high = builder_.CreateAlignedLoad(type, element_at(first, half - spare), alignment_);
      Parts parts;
      for (unsigned field = 0; field < count_; ++field) {
        auto order = createStrideMask(field, length, wave_.lanes);
        for (int& from : drop_begin(order, wave_.lanes / 2)) from += static_cast<int>(spare);
        parts.push_back(builder_.CreateShuffleVector(low, high, order));
      }
      return parts;
    };
    if (wave_.all_active() || is_own_memory()) return whole();
    // A loop over the lanes is short, but too slow for a wave of every row.
    const bool is_usual = wave_.compilation.facts.local_size[0] % wave_.lanes != 0;
    return wave_.choose(may_read_whole(first, wave_.lanes * size_ * record_length()), whole,
                        [&] { return is_usual ? gather() : scalarise(wave_, instruction_); });
  }

  Parts gather() {
    Addresses addresses = addresses_of(wave_, pointer_);
    if (count_ == 1 && size_ >= 4 && wave_.target().gather)
      return {gather_numbers(wave_, cast<LoadInst>(instruction_), addresses)};
    if (!wave_.all_active()) addresses.offsets = readable_offsets(addresses);
    return load_each(addresses);
  }

  Parts load_each(const Addresses& addresses) {
    if (moves_in_pieces()) return load_in_pieces(wave_, records(), each_of(addresses));
    Type* type = FixedVectorType::get(element_, count_);
    Value* joined = PoisonValue::get(wave_.vector_of(element_));
    Parts loaded;
    for (const auto [lane, address] : enumerate(each_of(addresses))) {
      loaded.push_back(
          builder_.CreateAlignedLoad(count_ == 1 ? element_ : type, address, alignment_));
      if (count_ == 1) joined = builder_.CreateInsertElement(joined, loaded.back(), lane);
    }
    return count_ == 1 ? Parts{joined} : deinterleave(wave_, concatenateVectors(builder_, loaded));
  }

  /// Lets the lanes that are not active read something harmless, which needs no branch.
  Value* readable_offsets(const Addresses& addresses) {
    Value* offsets = addresses.offsets;
    Type* type = offsets->getType();
    if (addresses.is_base_readable)
      return builder_.CreateSelect(wave_.mask(), offsets, Constant::getNullValue(type));
    Value* lowest = ConstantInt::get(type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
    Value* valid =
        builder_.CreateIntMaxReduce(builder_.CreateSelect(wave_.mask(), offsets, lowest), true);
    return builder_.CreateSelect(wave_.mask(), offsets, wave_.splat(valid));
  }

  /// The processor bypasses its caches only for whole, aligned registers.
  Parts store_whole(Value* address, Value* values) {
    const auto plain = [&] {
      builder_.CreateAlignedStore(values, address, alignment_);
      return Parts{};
    };
    const unsigned bytes = wave_.target().vector_bytes;
    if (!instruction_.hasMetadata(LLVMContext::MD_nontemporal) ||
        element_count(values->getType()) * size_ % bytes != 0) {
      return plain();
    }
    Value* place = builder_.CreatePtrToInt(address, builder_.getInt64Ty());
    const auto streamed = [&] {
      builder_.CreateAlignedStore(values, address, Align(bytes))
          ->copyMetadata(instruction_, LLVMContext::MD_nontemporal);
      return Parts{};
    };
    return wave_.choose(builder_.CreateIsNull(builder_.CreateAnd(place, bytes - 1)), streamed,
                        plain);
  }

  void store_run(Value* address, Value* values, Value* mask) {
    const auto plain = [&] { return store_whole(address, values); };
    if (wave_.all_active()) {
      plain();
    } else if (wave_.target().fast_masked_stores && has_masked_instructions() && !is_private() &&
               !instruction_.hasMetadata(LLVMContext::MD_nontemporal)) {
      builder_.CreateMaskedStore(values, address, alignment_, mask);
    } else if (is_own_memory()) {
      values = builder_.CreateSelect(
          mask, values, builder_.CreateAlignedLoad(values->getType(), address, alignment_));
      plain();
    } else {
      // Here a masked store is many times slower than a plain one.
      wave_.choose(wave_.mask_is_full(), plain, [&] {
        if (!has_masked_instructions()) return scalarise(wave_, instruction_);
        builder_.CreateMaskedStore(values, address, alignment_, mask);
        return Parts{};
      });
    }
  }

  Parts store_to(Value* first, const Parts& values) {
    prefetch_next_tiles(wave_, instruction_, first);
    if (pattern_ == AccessPattern::one_address) {
      Value* zeros = builder_.CreateBinaryIntrinsic(Intrinsic::ctlz, wave_.bits(wave_.mask()),
                                                    builder_.getTrue());
      Value* last = builder_.CreateSub(builder_.getInt32(wave_.lanes - 1),
                                       builder_.CreateZExtOrTrunc(zeros, builder_.getInt32Ty()));
      for (unsigned at = 0; at < count_; ++at) {
        builder_.CreateAlignedStore(builder_.CreateExtractElement(values[at], last),
                                    element_at(first, at), alignment_);
      }
    } else if (pattern_ == AccessPattern::contiguous) {
      store_run(first, values[0], wave_.mask());
    } else if (pattern_ == AccessPattern::reversed) {
      Value* mask = builder_.CreateVectorReverse(wave_.mask());
      store_run(element_at(first, 1 - std::int64_t{wave_.lanes}),
                builder_.CreateVectorReverse(values[0]), mask);
    } else if (moves_in_pieces()) {
      const auto whole = [&] {
        store_in_pieces(wave_, records(), each_of(addresses_from(first)), values);
        return Parts{};
      };
      if (wave_.all_active()) return whole();
      return wave_.choose(wave_.mask_is_full(), whole,
                          [&] { return store_each(addresses_from(first), values); });
    } else {
      store_run(first, interleave(wave_, values), mask_of_records());
    }
    return {};
  }

  Parts store_sparse(Value* first, Parts fields) {
    Parts masks(count_, wave_.mask());
    masks.resize(record_length(), Constant::getNullValue(masks[0]->getType()));
    fields.resize(record_length(), PoisonValue::get(fields[0]->getType()));
    Value* mask = interleave(wave_, masks);
    builder_.CreateMaskedStore(interleave(wave_, fields), first, alignment_, mask);
    return {};
  }

  /// The lanes that are not active store into a variable that nothing reads, which needs no branch.
  Parts store_each(Addresses addresses, const Parts& values) {
    if (!wave_.all_active()) {
      Type* numbers = wave_.vector_of(builder_.getInt64Ty());
      Value* real = builder_.CreatePtrToInt(addresses.at(builder_, addresses.offsets), numbers);
      AllocaInst* waste = wave_.temporary(getLoadStoreType(&instruction_));
      Value* wasted = builder_.CreatePtrToInt(wave_.splat(waste), numbers);
      addresses = {addresses.type, nullptr, builder_.CreateSelect(wave_.mask(), real, wasted)};
    }
    store_in_pieces(wave_, records(), each_of(addresses), values);
    return {};
  }

  Parts store_spaced(Value* first, const Parts& values) {
    const Parts addresses = each_of(addresses_from(first));
    if (count_ != 1) {
      store_in_pieces(wave_, records(), addresses, values);
      return {};
    }
    for (const auto [lane, address] : enumerate(addresses))
      builder_.CreateAlignedStore(builder_.CreateExtractElement(values[0], lane), address,
                                  alignment_);
    return {};
  }

  Parts scatter() {
    if (moves_in_pieces())
      return store_each(addresses_of(wave_, pointer_), wave_.parts(instruction_.getOperand(0)));
    if (!wave_.target().scatter || count_ != 1 || size_ < 4) return scalarise(wave_, instruction_);
    const Addresses addresses = addresses_of(wave_, pointer_);
    Value* values = wave_.vector(instruction_.getOperand(0));
    Value* mask = wave_.mask();
    builder_.CreateMaskedScatter(values, addresses.at(builder_, addresses.offsets), alignment_,
                                 mask);
    return {};
  }

  Wave& wave_;
  IRBuilder<>& builder_;
  Instruction& instruction_;
  Value* pointer_;
  Type* element_;
  unsigned count_;
  std::int64_t size_;
  Align alignment_;
  AccessPattern pattern_;
};

}  // namespace

AccessPattern pattern_of(Instruction& access, const Strides& strides) {
  const Value* pointer = getLoadStorePointerOperand(&access);
  Type* type = getLoadStoreType(&access);
  if (type->isAggregateType() || access.isAtomic() ||
      (access.isVolatile() && !points_to_local(pointer))) {
    return AccessPattern::per_lane;
  }
  const std::uint64_t bits = access.getDataLayout().getTypeSizeInBits(type->getScalarType());
  if (bits < 8 || bits > 64 || !isPowerOf2_64(bits)) return AccessPattern::per_lane;
  const auto stride = strides.of(pointer);
  const auto size = static_cast<std::int64_t>(bits / 8);
  if (!stride || stride->step % size != 0) return AccessPattern::scattered;
  const std::int64_t length = stride->step / size;
  const std::int64_t count = element_count(type);
  const bool is_load = isa<LoadInst>(access);
  if (length == 0) return AccessPattern::one_address;
  if (length == 1 && (is_load || count == 1)) return AccessPattern::contiguous;
  if (length == -1 && (is_load || count == 1)) return AccessPattern::reversed;
  const bool is_dense_enough =
      length > count && length <= std::max(widest_sparse_record, 2 * count);
  return length == count || (is_load && is_dense_enough) ? AccessPattern::records
                                                         : AccessPattern::scattered;
}

std::optional<Parts> widen_load(Wave& wave, LoadInst& load) {
  return Access(wave, load).load();
}

std::optional<Parts> widen_store(Wave& wave, StoreInst& store) {
  return Access(wave, store).store();
}

}  // namespace surefoot::compiler
