#pragma once

#include "compiler/vectorise/wave.hpp"

// A record in each lane may also be held as it lies in memory: the first lane's fields, then the
// second's. What is done alike to every field then needs no transposing.
namespace surefoot::compiler {

[[nodiscard]] llvm::Value* interleave(Wave& wave, const Parts& fields);
[[nodiscard]] Parts deinterleave(Wave& wave, llvm::Value* records);

/// Computes a vector's components in that form, from `Wave::interleaved`. Null if they are not all
/// computed alike.
[[nodiscard]] llvm::Value* compute_interleaved(Wave& wave, llvm::Value* vector);

}  // namespace surefoot::compiler
