#pragma once

#include <optional>
#include <string>

namespace surefoot::os {

/// Sets a variable, or removes it if there is no value. No other thread may be running.
void set_environment(const std::string& name, const std::optional<std::string>& value);

}  // namespace surefoot::os
