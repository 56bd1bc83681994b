#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/clock.hpp"
#include "support/error.hpp"

namespace surefoot::registry {

enum class Status {
  ok,
  empty,      ///< It has no devices.
  duplicate,  ///< Its library, or each of its devices, is already in the inventory.
  disabled,   ///< A setting forbids opening it.
  unloadable,
  crashed,
  hung,
  broken,  ///< A call or a build fails.
  wrong,   ///< It reports success with wrong numbers.
};

[[nodiscard]] std::string_view name_of(Status status);
[[nodiscard]] constexpr bool is_faulty(Status status) {
  return status >= Status::unloadable;
}

/// How long a cached verdict is valid. A change of the driver invalidates any.
enum class Expiry : std::uint8_t {
  none,     ///< Its cause may be gone already: memory was short, or the device in use.
  minutes,  ///< Its cause can pass without a sign. A reboot ends it too.
  day,      ///< A reboot ends it too.
  boot,
  lasting,
};

struct Verdict {
  Status status = Status::ok;
  std::string detail;  ///< Why it is not ok. Raw text, which may quote the driver.
  std::string step;    ///< The step of the probe that failed, if one did.
  std::string output;  ///< The end of what the driver wrote to stdout and stderr. Raw text.
  Expiry expiry = Expiry::boot;
};

/// The outcome of one part of the self-test.
struct TestResult {
  std::string name;
  Verdict verdict;
};

[[nodiscard]] Verdict timed_out(const std::string& step, Seconds limit);

/// `broken`, for as long as the error's kind warrants. `error` names the step.
[[nodiscard]] Verdict failed_call(const std::string& step, const Error& error);

/// Whether a driver that died with this output had only run out of video memory.
[[nodiscard]] bool is_fatal_shortage(std::string_view last_words);

/// Whether a fault's message blames the machine's state: memory, disk space or permissions.
[[nodiscard]] bool blames_environment(const Verdict& verdict);

/// The missing library that makes a driver `unloadable`. Empty if that is not the cause.
[[nodiscard]] std::string missing_library(const Verdict& verdict);

}  // namespace surefoot::registry
