#pragma once

#include "support/error.hpp"
#include "surefoot/error.hpp"

// In this folder Error, Context, Buffer and their like are the public classes, and surefoot::Error
// and so on are those of the layers below.
namespace surefoot::v1::detail {

[[noreturn]] void raise(const surefoot::Error& error);

template <typename T>
T unwrap(Result<T> result) {
  if (!result) raise(result.error());
  return *std::move(result);
}

inline void unwrap(const Result<void>& result) {
  if (!result) raise(result.error());
}

/// Throws the caller's fault, with `code` as its OpenCL status.
template <typename... Args>
[[noreturn]] void refuse(int code, fmt::format_string<Args...> message, Args&&... args) {
  raise(make_error(surefoot::Fault::caller, code, message, std::forward<Args>(args)...));
}

/// `text` made safe for a terminal, with its line breaks and tabs kept.
[[nodiscard]] std::string printable_lines(std::string_view text);

}  // namespace surefoot::v1::detail
