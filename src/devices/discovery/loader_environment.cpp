#include "devices/discovery/loader_environment.hpp"

#include "platform/files.hpp"
#include "platform/handover.hpp"

namespace surefoot::registry {
namespace {

constexpr const char* users_prefix = "SUREFOOT_OUTER_";
constexpr const char* override_prefix = "SUREFOOT_INNER_";

std::string value_of(const std::string& variable) {
  return os::environment(variable.c_str()).value_or("");
}

void set_or_remove(const std::string& variable, const std::string& value) {
  os::set_environment(variable, value.empty() ? std::nullopt : std::optional(value));
}

}  // namespace

std::string users_value(const std::string& variable) {
  const std::string current = value_of(variable);
  return current == value_of(override_prefix + variable) ? value_of(users_prefix + variable)
                                                         : current;
}

void override_variable(const std::string& variable, const std::string& value,
                       const std::string& users) {
  set_or_remove(variable, value);
  set_or_remove(override_prefix + variable, value);
  set_or_remove(users_prefix + variable, users);
}

}  // namespace surefoot::registry
