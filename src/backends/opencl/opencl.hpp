#pragma once

#include <CL/cl_icd.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "hal/device_info.hpp"
#include "support/error.hpp"

// Calls into a driver as an ICD loader makes them: through the table that each object starts with.
namespace surefoot::driver {

using Api = cl_icd_dispatch;

/// The function in `object`'s table. An empty slot gives one that fails.
template <auto slot>
auto function_of(const void* object) {
  const auto function = (*static_cast<const Api* const*>(object))->*slot;
  const decltype(function) absent = [](auto... arguments) {
    using Returned = decltype((std::declval<Api>().*slot)(arguments...));
    if constexpr (std::is_pointer_v<Returned> || std::is_void_v<Returned>) {
      return Returned();
    } else {
      return Returned{CL_INVALID_OPERATION};
    }
  };
  return function != nullptr ? function : absent;
}

template <auto slot, typename Object, typename... Arguments>
auto call(Object* object, Arguments... arguments) {
  return function_of<slot>(object)(object, arguments...);
}

template <auto release>
struct Releaser {
  template <typename Object>
  void operator()(Object* object) const {
    call<release>(object);
  }
};

using OwnedContext = std::unique_ptr<_cl_context, Releaser<&Api::clReleaseContext>>;
using OwnedQueue = std::unique_ptr<_cl_command_queue, Releaser<&Api::clReleaseCommandQueue>>;
using OwnedBuffer = std::unique_ptr<_cl_mem, Releaser<&Api::clReleaseMemObject>>;
using OwnedSampler = std::unique_ptr<_cl_sampler, Releaser<&Api::clReleaseSampler>>;
using OwnedProgram = std::unique_ptr<_cl_program, Releaser<&Api::clReleaseProgram>>;
using OwnedKernel = std::unique_ptr<_cl_kernel, Releaser<&Api::clReleaseKernel>>;
using OwnedEvent = std::unique_ptr<_cl_event, Releaser<&Api::clReleaseEvent>>;

/// The device's fault for a call that failed. CL_SUCCESS stands for one that returned nothing.
[[nodiscard]] Error call_error(std::string_view function, cl_int status);

inline Result<void> check(std::string_view function, cl_int status) {
  if (status == CL_SUCCESS) return {};
  return call_error(function, status);
}

/// Calls a function that returns a new object and reports through its last argument.
template <typename Owned, auto slot, typename Object, typename... Arguments>
Result<Owned> create(std::string_view function, Object* object, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto* made = call<slot>(object, arguments..., &status);
  if (made == nullptr || status != CL_SUCCESS) return call_error(function, status);
  return Owned(made);
}

/// The answer of a clGet...Info function, whose last three arguments this supplies. Nothing if the
/// call fails or claims an absurd size.
template <auto slot, typename... Subject>
std::optional<Bytes> ask_bytes(Subject... subject) {
  constexpr std::size_t largest_answer = std::size_t{16} << 20;
  std::size_t size = 0;
  if (call<slot>(subject..., 0, nullptr, &size) != CL_SUCCESS || size > largest_answer) return {};
  Bytes answer(size);
  if (size != 0 && call<slot>(subject..., size, answer.data(), nullptr) != CL_SUCCESS) return {};
  return answer;
}

/// Empty if the call fails.
template <auto slot, typename... Subject>
std::string ask_text(Subject... subject) {
  Bytes answer = ask_bytes<slot>(subject...).value_or(Bytes());
  answer.push_back(std::byte{0});
  return reinterpret_cast<const char*>(answer.data());
}

template <typename Value, auto slot, typename... Subject>
std::optional<Value> ask(Subject... subject) {
  Value value{};
  if (call<slot>(subject..., sizeof value, &value, nullptr) != CL_SUCCESS) return std::nullopt;
  return value;
}

}  // namespace surefoot::driver
