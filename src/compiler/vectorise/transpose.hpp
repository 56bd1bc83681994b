#pragma once

#include "compiler/vectorise/wave.hpp"

// Between records in memory and a vector for each field. Records move in pieces of 16 bytes, and
// are transposed within each 16 bytes of a register, which takes one instruction a step.
// LLVM finds nothing as short for one large shuffle.
namespace surefoot::compiler {

/// The records that the lanes load or store: `count` numbers each.
struct Records {
  llvm::Type* element = nullptr;
  unsigned count = 0;
  llvm::Align alignment;

  /// Whether a record is long enough to gain, and the wave wide enough.
  [[nodiscard]] bool suit_pieces(unsigned lanes) const;
};

/// Each takes an address for every lane, active or not.
Parts load_in_pieces(Wave& wave, const Records& records, llvm::ArrayRef<llvm::Value*> addresses);
void store_in_pieces(Wave& wave, const Records& records, llvm::ArrayRef<llvm::Value*> addresses,
                     const Parts& fields);

}  // namespace surefoot::compiler
