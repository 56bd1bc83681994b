#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace surefoot {

/// Whose fault an error is. This decides the recovery.
enum class Fault {
  caller,        ///< A bad argument, setting or file.
  kernel,        ///< The OpenCL C program did something that no device allows.
  device,        ///< A driver or its device failed.
  timeout,       ///< The work took longer than the user allows. Nobody is known to be at fault.
  wrong_result,  ///< A device reported success, but its result is wrong.
  internal,      ///< Surefoot or the operating system failed.
};

struct Error {
  Fault fault = Fault::internal;
  int code = 0;  ///< The OpenCL status that stands for this error, such as CL_INVALID_VALUE.
  std::string message;

  /// The same error, its message prefixed with what was being done.
  template <typename... Args>
  [[nodiscard]] Error during(fmt::format_string<Args...> what, Args&&... args) const {
    return {fault, code, fmt::format(what, std::forward<Args>(args)...) + ": " + message};
  }
};

template <typename... Args>
[[nodiscard]] Error make_error(Fault fault, int code, fmt::format_string<Args...> message,
                               Args&&... args) {
  return {fault, code, fmt::format(message, std::forward<Args>(args)...)};
}

/// The error of a system call that has just set `errno`.
[[nodiscard]] Error system_error(const std::string& what);

/// A value, or the error that prevented it. Asking for the one that is absent throws.
template <typename T>
class [[nodiscard]] Result {
 public:
  template <typename From = T>
    requires std::is_convertible_v<From, T>
  Result(From&& value) : state_(std::in_place_index<0>, std::forward<From>(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T&& operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  [[nodiscard]] const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return !error_; }
  [[nodiscard]] const Error& error() const { return error_.value(); }

 private:
  std::optional<Error> error_;
};

}  // namespace surefoot

/// Returns the error of `result` from the enclosing function, if it holds one.
#define SUREFOOT_TRY(...)                                                \
  do {                                                                   \
    if (const auto& tried = (__VA_ARGS__); !tried) return tried.error(); \
  } while (false)
