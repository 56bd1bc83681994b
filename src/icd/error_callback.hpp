#pragma once

#include <CL/cl.h>

#include <string>

#include "icd/handles.hpp"

namespace surefoot::icd {

/// What the program gave clCreateContext, to hear of errors.
struct ErrorCallback {
  using Function = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

  /// Call it with no lock held. The callback is not told of errors in its own calls.
  void tell(const std::string& message) const;

  Function function = nullptr;
  void* user_data = nullptr;
};

/// The object that a call is made on, whose handle may be bad.
struct Subject {
  const void* handle = nullptr;
  Kind kind = Kind::none;
};

template <typename First, typename... Rest>
Subject subject_of(First first, Rest... /*others*/) {
  if constexpr (kind_of<First> == Kind::none) {
    return {};
  } else {
    return {first, kind_of<First>};
  }
}

/// For clWaitForEvents.
inline Subject subject_of(cl_uint count, const cl_event* events) {
  return count != 0 && events != nullptr ? subject_of(events[0]) : Subject();
}

inline Subject subject_of() {
  return {};
}

/// Tells the callback of the subject's context, if it has one.
void tell_context_of(Subject subject, const std::string& message) noexcept;

}  // namespace surefoot::icd
