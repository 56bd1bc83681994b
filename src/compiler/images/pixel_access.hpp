#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

// The intrinsics that move one pixel. They keep its coordinates apart until the vectoriser has seen
// how each varies, so that one test for a whole wave replaces the clamps of all its lanes.
//
// A pixel travels as one, two or four words of 32 bits. A shorter one is loaded with zeros above
// it. Any coordinates are harmless, poison too.
namespace surefoot::compiler::images {

struct Axis {
  llvm::Value* coordinate = nullptr;  ///< i32.
  llvm::Value* extent = nullptr;      ///< i32, above zero.
  llvm::Value* pitch = nullptr;       ///< i64, in bytes. Along x it is the pixel's constant size.
};

/// What a load gives outside the image.
enum class Outside : bool { nearest_pixel, zeros };

[[nodiscard]] llvm::Type* word_type(llvm::LLVMContext& context, unsigned pixel_size);

llvm::Value* create_pixel_load(llvm::IRBuilder<>& builder, llvm::Value* pixels,
                               llvm::ArrayRef<Axis> axes, Outside outside);
/// Outside the image it stores nothing, as GPUs do.
void create_pixel_store(llvm::IRBuilder<>& builder, llvm::Value* pixels, llvm::ArrayRef<Axis> axes,
                        llvm::Value* words);

/// A call of either.
struct PixelAccess {
  llvm::Value* pixels = nullptr;
  llvm::SmallVector<Axis, 3> axes;
  llvm::Value* stored = nullptr;  ///< Null for a load.
  Outside outside = Outside::zeros;

  [[nodiscard]] static std::optional<PixelAccess> of(const llvm::Instruction& instruction);
  [[nodiscard]] unsigned pixel_size() const;
  [[nodiscard]] unsigned words() const { return (pixel_size() + 3) / 4; }
};

/// Where a coordinate leads along one axis. Its values may all be vectors.
struct Position {
  llvm::Value* offset = nullptr;  ///< Of the nearest pixel, in the pitch's type.
  llvm::Value* is_inside = nullptr;
};

[[nodiscard]] Position position_along(llvm::IRBuilder<>& builder, const Axis& axis);

}  // namespace surefoot::compiler::images
