#pragma once

#include <CL/cl_icd.h>

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "icd/refusal.hpp"
#include "platform/cancellation.hpp"

// The C boundary. The ICD's functions return nothing or a new object, and throw their errors;
// `Entry` gives them OpenCL's conventions, and lets no exception out.
namespace surefoot::icd {

extern const cl_icd_dispatch& dispatch_table;

template <std::size_t Size>
struct CallName {
  constexpr CallName(const char (&name)[Size]) { std::copy_n(name, Size, text); }
  char text[Size]{};
};

/// For the call that returns an object even when it fails.
template <typename Handle>
struct WithStatus {
  Handle handle;
  cl_int status;
};

template <CallName name, auto function>
struct Entry;

template <CallName name, typename... Args, void (*function)(Args...)>
struct Entry<name, function> {
  static cl_int CL_API_CALL call(Args... args) noexcept {
    const os::DeferCancellation until_the_call_returns;
    try {
      function(args...);
      return CL_SUCCESS;
    } catch (...) {
      return status_of_current_exception(name.text, subject_of(args...));
    }
  }
};

template <typename Handle, typename Make>
Handle make_at_boundary(const char* name, Subject subject, cl_int* status,
                        const Make& make) noexcept {
  const os::DeferCancellation until_the_call_returns;
  WithStatus<Handle> made{};
  try {
    made = make();
  } catch (...) {
    made.status = status_of_current_exception(name, subject);
  }
  if (status != nullptr) *status = made.status;
  return made.handle;
}

template <CallName name, typename T, typename... Args, T* (*function)(Args...)>
struct Entry<name, function> {
  static T* CL_API_CALL call(Args... args, cl_int* status) noexcept {
    return make_at_boundary<T*>(name.text, subject_of(args...), status,
                                [&] { return WithStatus<T*>{function(args...), CL_SUCCESS}; });
  }
};

template <CallName name, typename Handle, typename... Args, WithStatus<Handle> (*function)(Args...)>
struct Entry<name, function> {
  static Handle CL_API_CALL call(Args... args, cl_int* status) noexcept {
    return make_at_boundary<Handle>(name.text, subject_of(args...), status,
                                    [&] { return function(args...); });
  }
};

/// Fills the slot of `table` for the OpenCL function `name`.
#define SUREFOOT_OFFER(table, name, function) (table).name = &Entry<#name, &(function)>::call

/// A function that has no slot, and that programs look up by name.
struct ExtensionCall {
  std::string_view name;
  void* address;
};

#define SUREFOOT_EXTENSION(name, function)                           \
  ExtensionCall {                                                    \
    #name, reinterpret_cast<void*>(&Entry<#name, &(function)>::call) \
  }

// Each of these is defined beside the calls that it adds.
void add_platform_calls(cl_icd_dispatch& table);
void add_device_calls(cl_icd_dispatch& table);
void add_context_calls(cl_icd_dispatch& table);
void add_queue_calls(cl_icd_dispatch& table);
void add_event_calls(cl_icd_dispatch& table);
void add_memory_calls(cl_icd_dispatch& table);
void add_transfer_calls(cl_icd_dispatch& table);
void add_mapping_calls(cl_icd_dispatch& table);
void add_svm_calls(cl_icd_dispatch& table);
void add_image_calls(cl_icd_dispatch& table);
void add_image_transfer_calls(cl_icd_dispatch& table);
void add_sampler_calls(cl_icd_dispatch& table);
void add_program_calls(cl_icd_dispatch& table);
void add_build_calls(cl_icd_dispatch& table);
void add_kernel_calls(cl_icd_dispatch& table);
void add_kernel_queries(cl_icd_dispatch& table);
void add_launch_calls(cl_icd_dispatch& table);
void add_declined_calls(cl_icd_dispatch& table);
void* usm_call(std::string_view name);  ///< Null if it is none of that extension's.
ExtensionCall nvidia_buffer_call();
ExtensionCall suggested_local_size_call();

}  // namespace surefoot::icd
