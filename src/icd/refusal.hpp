#pragma once

#include <CL/cl.h>

#include <utility>
#include <vector>

#include "icd/error_callback.hpp"
#include "support/error.hpp"

// Inside the ICD an Error is thrown, and the entry point (icd/dispatch.hpp) turns it into a status.
namespace surefoot::icd {

[[noreturn]] void refuse_with(cl_int code, fmt::string_view reason, fmt::format_args arguments);

/// Ends the OpenCL call with `code`, and gives the reason for the debug log.
template <typename... Args>
[[noreturn]] void refuse(cl_int code, fmt::format_string<Args...> reason, Args&&... args) {
  refuse_with(code, reason, fmt::make_format_args(args...));
}

template <typename... Args>
void require(bool holds, cl_int code, fmt::format_string<Args...> reason, Args&&... args) {
  if (!holds) [[unlikely]] {
    refuse_with(code, reason, fmt::make_format_args(args...));
  }
}

/// The value of `result`, or else its error ends the OpenCL call.
template <typename T>
T unwrap(Result<T> result) {  // NOLINT(performance-unnecessary-value-param): moved unless void
  if (!result) throw Error(result.error());
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

/// A list and its length are either both given or both absent.
void require_list(const void* list, cl_uint length, const char* name,
                  cl_int code = CL_INVALID_VALUE);

/// A copy of a list of names and values, with its closing zero. Empty if `given` is null. A name
/// that is repeated is refused with `code`.
template <typename Property>
std::vector<Property> property_list(const Property* given, cl_int code) {
  std::vector<Property> list;
  if (given == nullptr) return list;
  for (; given[0] != 0; given += 2) {
    for (std::size_t at = 0; at < list.size(); at += 2) {
      require(list[at] != given[0], code, "property {:#x} is repeated", given[0]);
    }
    list.insert(list.end(), given, given + 2);
  }
  list.push_back(0);
  return list;
}

/// Data for a callback needs a callback.
template <typename Callback>
void require_callback_for(const void* user_data, Callback* callback) {
  require(callback != nullptr || user_data == nullptr, CL_INVALID_VALUE,
          "there is user data but no callback");
}

/// Reports the exception that is being handled, to the log and to the subject's context, and
/// returns the status that stands for it.
cl_int status_of_current_exception(const char* call, Subject subject) noexcept;

}  // namespace surefoot::icd
