#pragma once

#include <stdexcept>

#include "base/error.hpp"

namespace surefoot::testing {

/// The value of a step that a test relies on. An error ends the test with its message.
template <typename T>
T must(Result<T> result) {  // NOLINT(performance-unnecessary-value-param): moved, unless void.
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace surefoot::testing
