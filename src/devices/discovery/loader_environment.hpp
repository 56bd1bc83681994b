#pragma once

#include <optional>
#include <string>

// `surefoot run` changes the variables that steer an ICD loader, and discovery needs what they
// were.
namespace surefoot::registry {

inline constexpr const char* vendors_variable = "OCL_ICD_VENDORS";
inline constexpr const char* filenames_variable = "OCL_ICD_FILENAMES";
inline constexpr const char* sort_variable = "OCL_ICD_PLATFORM_SORT";

/// The file name of Surefoot's own ICD, which lies in the install's lib/.
inline constexpr const char* own_icd_name = "libsurefoot-icd.so";

/// The user's own value of a variable: the one from before `override_variable`, in this process or
/// an ancestor, unless it has been changed since. Empty if it is unset.
[[nodiscard]] std::string users_value(const std::string& variable);

/// Sets a variable, or removes it if `value` is empty, and records `users` for `users_value`.
/// No other thread may be running.
void override_variable(const std::string& variable, const std::string& value,
                       const std::string& users);

}  // namespace surefoot::registry
