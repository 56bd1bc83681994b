#include "icd/refusal.hpp"

#include <atomic>
#include <cerrno>
#include <new>

#include "platform/resource_limits.hpp"
#include "support/log.hpp"

namespace surefoot::icd {
namespace {

/// A status cannot name the limit that was reached. Programs also probe for how much they can get,
/// so only the first shortage is a warning.
LogLevel level_for(cl_int code) {
  static std::atomic<bool> has_warned{false};
  const bool is_shortage =
      code == CL_OUT_OF_HOST_MEMORY || code == CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return is_shortage && !has_warned.exchange(true) ? LogLevel::warn : LogLevel::debug;
}

cl_int report_current_exception(const char* call, Subject subject) {
  const auto report = [&](LogLevel level, cl_int code, const std::string& message) {
    log(level, "{}", message);
    tell_context_of(subject, message);
    return code;
  };
  try {
    throw;
  } catch (const Error& error) {
    const cl_int code = error.code < 0 ? error.code : CL_OUT_OF_RESOURCES;
    return report(level_for(code), code,
                  fmt::format("{} returns {}: {}", call, code, error.message));
  } catch (const std::bad_alloc&) {
    return report(level_for(CL_OUT_OF_HOST_MEMORY), CL_OUT_OF_HOST_MEMORY,
                  fmt::format("{} ran out of memory{}", call, os::limit_behind(ENOMEM)));
  } catch (const std::exception& exception) {
    return report(LogLevel::warn, CL_OUT_OF_RESOURCES,
                  fmt::format("{} failed: {}", call, exception.what()));
  }
}

}  // namespace

void refuse_with(cl_int code, fmt::string_view reason, fmt::format_args arguments) {
  throw Error{Fault::caller, code, fmt::vformat(reason, arguments)};
}

void require_list(const void* list, cl_uint length, const char* name, cl_int code) {
  require((list == nullptr) == (length == 0), code, "the list of {} is {}, but its length is {}",
          name, list == nullptr ? "null" : "given", length);
}

cl_int status_of_current_exception(const char* call, Subject subject) noexcept {
  try {
    return report_current_exception(call, subject);
  } catch (...) {
    return CL_OUT_OF_HOST_MEMORY;
  }
}

}  // namespace surefoot::icd
