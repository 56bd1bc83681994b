#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/analysis/strides.hpp"
#include "compiler/workgroup/passes.hpp"

namespace surefoot::compiler {

inline constexpr std::uint64_t smallest_page = 4096;

/// A value for all lanes: a vector for each number in it. So a float4 is four vectors of floats.
using Parts = llvm::SmallVector<llvm::Value*, 4>;

/// What a value's `Stride` says at run time.
struct AffineValue {
  llvm::Value* first = nullptr;
  llvm::Value* holds = nullptr;  ///< An i1 that may be poison if no lane is active.
};

/// The state of widening. New code goes in front of the scalar instruction that it replaces, and
/// uniform instructions stay as they are.
class Wave {
 public:
  Wave(const Compilation& compilation, const Strides& strides, llvm::LLVMContext& context)
      : compilation(compilation),
        lanes(compilation.shape.lanes),
        strides(strides),
        builder(context) {}

  [[nodiscard]] const Target& target() const { return compilation.options.target; }
  [[nodiscard]] bool varies(const llvm::Value* value) const { return scalars.contains(value); }

  /// Values that are uniform or have a stride are computed where they are asked for.
  Parts parts(llvm::Value* scalar);
  llvm::Value* vector(llvm::Value* scalar) { return parts(scalar).front(); }
  void define(const llvm::Value* scalar, Parts parts) { parts_[scalar] = std::move(parts); }

  /// For a value that has a stride.
  AffineValue affine(llvm::Value* scalar);
  void define(const llvm::Value* scalar, AffineValue known) { affine_values_[scalar] = known; }

  [[nodiscard]] bool all_active() const { return active_ == nullptr; }
  /// Takes the scalar condition of a `WaveOp::active`, or null for all lanes.
  void set_active(llvm::Value* condition);
  llvm::Value* mask();
  /// A mask as an integer with a bit for each lane.
  llvm::Value* bits(llvm::Value* mask) {
    return builder.CreateBitCast(mask, builder.getIntNTy(lanes));
  }
  /// Whether a scalar condition holds in any lane, or in all.
  llvm::Value* any(llvm::Value* condition);
  llvm::Value* all(llvm::Value* condition);
  llvm::Value* mask_is_full() { return all(active_); }

  llvm::VectorType* vector_of(llvm::Type* type) const {
    return llvm::FixedVectorType::get(type, lanes);
  }
  llvm::Value* splat(llvm::Value* scalar) { return builder.CreateVectorSplat(lanes, scalar); }
  /// 0, step, 2 step and so on.
  llvm::Constant* steps(llvm::Type* integer, std::int64_t step) const;

  /// If so, all of these bytes can be read where one can. False within a smaller variable.
  llvm::Value* is_within_a_page(llvm::Value* first, std::uint64_t bytes);

  /// Emits `condition ? usual() : otherwise()`.
  Parts choose(llvm::Value* condition, llvm::function_ref<Parts()> usual,
               llvm::function_ref<Parts()> otherwise);

  /// Stack memory that is used within one block of the scalar code.
  llvm::AllocaInst* temporary(llvm::Type* type);

  const Compilation& compilation;
  const unsigned lanes;
  const Strides& strides;
  llvm::IRBuilder<> builder;
  llvm::DenseSet<const llvm::Value*> scalars;  ///< The varying values of the scalar code.
  /// For loads of whole records: what they load, as it lies in memory.
  llvm::DenseMap<const llvm::Value*, llvm::Value*> interleaved;
  /// The tables and indices that `prefetch_ahead` has dealt with.
  llvm::DenseSet<std::pair<const llvm::Value*, const llvm::Value*>> prefetched;

 private:
  llvm::Value* test_one_lane(llvm::Value* condition, bool for_all);

  llvm::Value* active_ = nullptr;
  llvm::DenseMap<const llvm::Value*, Parts> parts_;
  llvm::DenseMap<const llvm::Value*, AffineValue> affine_values_;
  llvm::DenseMap<std::pair<const llvm::Value*, const llvm::BasicBlock*>, Parts> computed_;
};

/// The types of a value's parts, for one lane.
[[nodiscard]] llvm::SmallVector<llvm::Type*, 4> leaf_types(llvm::Type* type);
Parts take_apart(llvm::IRBuilder<>& builder, llvm::Value* value);
/// Takes as many from the front of `leaves` as the type needs.
llvm::Value* put_together(llvm::IRBuilder<>& builder, llvm::Type* type,
                          llvm::ArrayRef<llvm::Value*>& leaves);

// Each of these emits the vector form of one instruction.

/// For an instruction that has a stride and is no phi.
AffineValue widen_affine(Wave& wave, llvm::Instruction& instruction);
/// For one without effects. Nothing if it has no vector form.
std::optional<Parts> widen_arithmetic(Wave& wave, llvm::Instruction& instruction);
std::optional<Parts> widen_maths(Wave& wave, llvm::CallInst& call);
std::optional<Parts> widen_load(Wave& wave, llvm::LoadInst& load);
std::optional<Parts> widen_store(Wave& wave, llvm::StoreInst& store);
std::optional<Parts> widen_atomic(Wave& wave, llvm::AtomicRMWInst& update);
/// If a load takes its indices from an array in order, fetches what later waves will load.
void prefetch_ahead(Wave& wave, llvm::LoadInst& gather);
/// For an access to neighbours from `first` on: fetches what the next groups along x will use.
void prefetch_next_tiles(Wave& wave, llvm::Instruction& access, llvm::Value* first);
/// For any instruction: runs it in each active lane, from the first to the last.
Parts scalarise(Wave& wave, llvm::Instruction& instruction);

/// Emits a loop over the lanes of a mask. `body` gets each one's number, and must add no blocks.
void for_each_lane(Wave& wave, llvm::Value* mask, llvm::function_ref<void(llvm::Value*)> body);

/// The lanes' addresses, as offsets from one base. They have 32 bits if that is known to be enough.
/// Without a base they are the addresses themselves.
struct Addresses {
  llvm::Type* type = nullptr;
  llvm::Value* base = nullptr;
  llvm::Value* offsets = nullptr;
  bool is_base_readable = false;  ///< If any lane is active, that is.

  /// Takes `offsets`, or one of them.
  llvm::Value* at(llvm::IRBuilder<>& builder, llvm::Value* offset) const;
};

Addresses addresses_of(Wave& wave, llvm::Value* pointer);

}  // namespace surefoot::compiler
