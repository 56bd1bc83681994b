#pragma once

#include <llvm/IR/IRBuilder.h>

// Until it is widened, vector code is written as the code of one lane, with a few intrinsics of
// our own that act across the wave.
namespace surefoot::compiler {

enum class WaveOp {
  lane,    ///< i32 (): the number of this lane.
  any,     ///< i1 (i1): whether the condition holds in any lane, active or not.
  all,     ///< i1 (i1): whether it holds in every lane.
  active,  ///< void (i1): the rest of the block has effects only in lanes where it holds.
  count,   ///< i32 (i1): in how many active lanes it holds.
  leader,  ///< T (T): the value in the first active lane.
};

llvm::Value* create_wave_op(llvm::IRBuilder<>& builder, WaveOp op, llvm::Value* operand = nullptr);
[[nodiscard]] bool is_wave_op(const llvm::Value* value, WaveOp op);
/// Whether it is a wave op or a sub-group operation whose result is uniform, whatever its operand.
[[nodiscard]] bool is_vote(const llvm::Value* value);

/// Metadata on a private variable that is one object for the wave, and not one for each lane.
inline constexpr const char* wave_wide_metadata = "sf.wave_wide";
/// Metadata on one whose elements each have their lanes side by side.
inline constexpr const char* interleaved_metadata = "sf.interleaved";

}  // namespace surefoot::compiler
