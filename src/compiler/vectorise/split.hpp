#pragma once

#include <cstdint>

namespace llvm {
class Instruction;
class MemIntrinsic;
}  // namespace llvm

namespace surefoot::compiler {

/// Replaces a load or store of a vector by one for each element. Leaves any other alone.
void split_access(llvm::Instruction& access);

/// Replaces a memset or memcpy of a known size by loads and stores of `piece` bytes at most, in a
/// loop if they are many. Leaves any other alone.
void split_block_copy(llvm::MemIntrinsic& copy, std::uint64_t piece);

}  // namespace surefoot::compiler
