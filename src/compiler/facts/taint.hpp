#pragma once

#include <optional>
#include <vector>

#include "compiler/facts/ordering.hpp"
#include "hal/analysis.hpp"

namespace surefoot::compiler::facts {

struct KernelTaints {
  /// For each object of `PointsTo`, what may decide the kernel's writes to it: their values, their
  /// addresses and the branches that lead to them. Nothing if it is never written.
  std::vector<std::optional<Taint>> written;
  std::vector<bool> is_read;
  std::optional<Taint> printed;
};

/// Follows data and control dependences to a fixed point. For a kernel without data races it errs
/// only towards "may". `points_to` must be complete.
[[nodiscard]] KernelTaints trace_taints(llvm::Function& kernel, const PointsTo& points_to,
                                        PlainAccesses plain);

}  // namespace surefoot::compiler::facts
