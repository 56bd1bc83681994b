#pragma once

#include <llvm/IR/Instructions.h>

#include "compiler/analysis/strides.hpp"

namespace surefoot::compiler {

/// Metadata on an address that is so many bytes from another valid address in the same small
/// buffer.
inline constexpr const char* row_metadata = "sf.row";

/// How the addresses of a load or store lie across the lanes, if their stride holds.
enum class AccessPattern {
  one_address,
  contiguous,  ///< Neighbouring lanes have neighbouring elements.
  reversed,    ///< The same, backwards.
  records,     ///< Each lane has a small record, and the records are neighbours.
  scattered,
  per_lane,  ///< The access has no vector form.
};

[[nodiscard]] AccessPattern pattern_of(llvm::Instruction& access, const Strides& strides);

}  // namespace surefoot::compiler
