#include "devices/verdict.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace surefoot::registry {

std::string_view name_of(Status status) {
  constexpr std::array<std::string_view, 9> names{
      "ok", "empty", "duplicate", "disabled", "unloadable", "crashed", "hung", "broken", "wrong"};
  return names.at(static_cast<std::size_t>(status));
}

Verdict timed_out(const std::string& step, Seconds limit) {
  return {.status = Status::hung,
          .detail = fmt::format("{} took more than {} s", step, limit.count()),
          .step = step,
          .expiry = Expiry::day};
}

Verdict failed_call(const std::string& step, const Error& error) {
  const auto mentions = [&](std::string_view call) {
    return error.message.find(call) != std::string::npos;
  };
  // Drivers refuse a context, with any code, when the device is full or in exclusive use.
  const bool may_pass =
      error.fault == Fault::internal || error.code == CL_OUT_OF_HOST_MEMORY ||
      error.code == CL_MEM_OBJECT_ALLOCATION_FAILURE || error.code == CL_DEVICE_NOT_AVAILABLE ||
      mentions("clCreateContext") ||
      // Intel's and Mesa's drivers report a full video memory so, at a buffer's first use.
      (error.code == CL_OUT_OF_RESOURCES && (mentions("allocating ") || mentions("writing ")));
  return {.status = Status::broken,
          .detail = error.message,
          .step = step,
          .expiry = may_pass ? Expiry::none : Expiry::minutes};
}

// ROCm aborts when a kernel's scratch memory does not fit: callbackQueue in its rocdevice.cpp.
bool is_fatal_shortage(std::string_view last_words) {
  return last_words.find("HSA_STATUS_ERROR_OUT_OF_RESOURCES") != std::string_view::npos;
}

bool blames_environment(const Verdict& verdict) {
  constexpr std::array<std::string_view, 11> signs{
      "out of memory",     "bad_alloc",      "cannot allocate memory", "failed to map segment",
      "no space left",     "quota exceeded", "too many open files",    "temporarily unavailable",
      "permission denied", "was killed by",  "died before it started"};
  const std::string words = lower_case(verdict.detail + "\n" + verdict.output);
  return is_fatal_shortage(verdict.detail + verdict.output) ||
         std::ranges::any_of(signs, [&](auto sign) { return words.find(sign) != words.npos; });
}

std::string missing_library(const Verdict& verdict) {
  const std::size_t end = verdict.detail.find(": cannot open shared object file: No such file");
  if (verdict.status != Status::unloadable || end == std::string::npos) return {};
  const std::string before = verdict.detail.substr(0, end);
  const std::size_t colon = before.rfind(": ");
  return colon == std::string::npos ? before : before.substr(colon + 2);
}

}  // namespace surefoot::registry
