#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/set_environment.hpp"
#include "support/error.hpp"

// What Surefoot's own programs need to prepare the environment of another, and to exec it.
namespace surefoot::os {

[[nodiscard]] unsigned user_id();

struct ExecFailure {
  bool found = false;  ///< Whether the program exists.
  Error error;
};

/// Replaces this process with `command`, which is looked up as a shell would. It returns only if
/// that fails.
[[nodiscard]] ExecFailure exec(const std::vector<std::string>& command);

}  // namespace surefoot::os
