#pragma once

#include <cstddef>
#include <functional>

namespace surefoot::registry {

/// Runs `job(0)` to `job(count - 1)` at once, or in turn where threads have run out.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& job);

}  // namespace surefoot::registry
