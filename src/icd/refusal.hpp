#pragma once

#include <CL/cl.h>

#include <utility>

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
