#pragma once

#include "compiler/analysis/uniformity.hpp"

namespace surefoot::compiler {

/// Whether some loop may wait for a write that another lane of the same wave would make only after
/// that loop has ended, as at a spin lock. Vector code would then never end. A loop counts if its
/// exit depends on a shared location, and the kernel has a write that may change that location.
///
/// `distinct_buffers` is as in `LaunchFacts`.
[[nodiscard]] bool may_spin_wait(const CanonicalCfg& cfg, const Uniformity& uniformity,
                                 bool distinct_buffers);

}  // namespace surefoot::compiler
