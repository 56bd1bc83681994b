#pragma once

#include <vector>

#include "compiler/abi.hpp"
#include "hal/command.hpp"

// Code is often much faster for knowing a radius, a stride or the length of a loop. Each function
// takes a launch whose arguments fit the kernel.
namespace surefoot::engine {

using FixedArguments = std::vector<compiler::FixedArgument>;

/// The launch's integers that are small enough to be such a number.
[[nodiscard]] FixedArguments small_integers(const KernelInfo& kernel, const Launch& launch);

[[nodiscard]] bool passes(const Launch& launch, const compiler::FixedArgument& argument);

}  // namespace surefoot::engine
