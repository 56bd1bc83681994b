#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/error.hpp"

// What Surefoot's own programs need to prepare the environment of another, and to exec it.
namespace surefoot::os {

/// Sets a variable, or removes it if there is no value. No other thread may be running.
void set_environment(const std::string& name, const std::optional<std::string>& value);

[[nodiscard]] unsigned user_id();

struct ExecFailure {
  bool found = false;  ///< Whether the program exists.
  Error error;
};

/// Replaces this process with `command`, which is looked up as a shell would. It returns only if
/// that fails.
[[nodiscard]] ExecFailure exec(const std::vector<std::string>& command);

}  // namespace surefoot::os
