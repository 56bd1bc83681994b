#pragma once

#include <llvm/IR/Module.h>

#include "support/error.hpp"

namespace surefoot {
struct StandIn;
}

// A sub-group is a run of items with neighbouring linear ids. Its size is a part of the kernel,
// settled when the program is built, so it cannot vary with what the later passes choose.
namespace surefoot::compiler {

/// By its attribute. 0 if it has none.
[[nodiscard]] unsigned required_sub_group_size(const llvm::Function& kernel);

/// Notes each kernel's size: the one that it had on the device which the engine stands in for, or
/// that it requires, or that of the warps, or else the engine's own.
void choose_sub_group_sizes(llvm::Module& module, const StandIn& stand_in);

/// 0 if it had no fixed size on that device.
[[nodiscard]] unsigned sub_group_size_of(const llvm::Function& kernel);

/// Fails if a kernel that uses sub-groups cannot have that size here.
Result<void> check_sub_group_size(unsigned size);

[[nodiscard]] bool is_sub_group_op_name(std::string_view name);

}  // namespace surefoot::compiler
