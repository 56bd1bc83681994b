#pragma once

#include <cstddef>
#include <functional>

namespace surefoot::fleet {

/// Runs `job(0)` to `job(count - 1)` at once, or in turn where threads have run out.
void side_by_side(std::size_t count, const std::function<void(std::size_t)>& job);

}  // namespace surefoot::fleet
