#pragma once

#include "compiler/images/channels.hpp"
#include "compiler/images/pixel_access.hpp"

namespace surefoot::compiler::images {

/// An image, and the coordinates that one call gives for it: floats or integers.
struct ImagePoint {
  llvm::Value* pixels = nullptr;
  llvm::SmallVector<Axis, 3> axes;
  bool has_layers = false;  ///< The last axis chooses among an array's images.
};

struct Sample {
  llvm::Value* channels = nullptr;
  /// An i1: whether the specification leaves the result open. It then is what GPUs commonly give.
  llvm::Value* is_undefined = nullptr;
};

/// Addresses and filters by the formulas of the specification, in single precision.
[[nodiscard]] Sample sample(llvm::IRBuilder<>& builder, const ImagePoint& point, Channels& channels,
                            Sampler sampler);

}  // namespace surefoot::compiler::images
