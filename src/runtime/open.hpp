#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "devices/inventory.hpp"
#include "runtime/queue.hpp"

namespace surefoot {

/// A fault that a context has recovered from. The devices are named by their places in its chain.
struct Recovery {
  std::size_t failed = 0;
  std::size_t successor = 0;
  Error cause;
  bool is_return = false;  ///< No fault: the work has come back to `successor`.
};

/// Called from any thread. It must not use the context.
using RecoveryObserver = std::function<void(const Recovery&)>;

/// What the settings ask for, or else `usual`.
[[nodiscard]] Refusals refusals_under(const Settings& settings, Refusals usual);

/// The backend for a new context on the first device of `chain`, which is a `failover_chain`.
Result<std::unique_ptr<Backend>> open_protected(const std::vector<registry::Device>& chain,
                                                const Settings& settings,
                                                const RecoveryObserver& observer = {});

}  // namespace surefoot
