#include "compiler/compiler_process.hpp"

#include <llvm/Support/ErrorHandling.h>

#include <algorithm>
#include <list>

#include "compiler/llvm_lock.hpp"
#include "compiler/message.hpp"
#include "platform/machine.hpp"
#include "support/clock.hpp"
#include "support/log.hpp"

namespace surefoot::compiler {
namespace {

using os::ChildServer;

/// A process that has compiled before does so in half the time.
class FreeProcesses {
 public:
  std::unique_ptr<ChildServer> take(ChildServer::Priority priority) {
    const std::scoped_lock lock(mutex_);
    free_.remove_if([](const Free& free) { return free.ends_at < Clock::now(); });
    const auto latest = std::ranges::find(free_, priority, &Free::priority);
    if (latest == free_.end()) return nullptr;
    std::unique_ptr<ChildServer> process = std::move(latest->process);
    free_.erase(latest);
    return process;
  }

  void add(std::unique_ptr<ChildServer> process, ChildServer::Priority priority) {
    const std::scoped_lock lock(mutex_);
    free_.push_front({std::move(process), priority, deadline_in(ChildServer::longest_wait)});
  }

 private:
  struct Free {
    std::unique_ptr<ChildServer> process;
    ChildServer::Priority priority;
    Deadline ends_at;
  };

  std::mutex mutex_;
  std::list<Free> free_;
};

using LogLine = std::pair<LogLevel, std::string>;

void report_llvm_failures_to_caller() {
  llvm::remove_bad_alloc_error_handler();
  llvm::remove_fatal_error_handler();
  llvm::install_bad_alloc_error_handler(
      [](void*, const char*, bool) { os::end_child_call(os::CallEnd::out_of_memory); });
  llvm::install_fatal_error_handler(
      [](void*, const char* reason, bool) { os::end_child_call(os::CallEnd::crashed, reason); });
}

std::string answer_with_log(std::string_view message) {
  static std::vector<LogLine> lines;
  ChildServer::Handler handler = nullptr;
  bool is_debugging = false;
  take_from(message, handler);
  take_from(message, is_debugging);
  set_log_level(is_debugging ? LogLevel::debug : LogLevel::info);
  set_log_sink([](LogLevel level, std::string_view text) { lines.emplace_back(level, text); });
  report_llvm_failures_to_caller();
  const std::string reply = handler(message);
  return pack(std::exchange(lines, {}), reply);
}

}  // namespace

std::optional<os::CallOutcome> call_compiler_process(ChildServer::Handler handler,
                                                     const std::string& request,
                                                     os::CallLimits limits, const Urgency& urgency,
                                                     Reuse reuse) {
  static FreeProcesses& free_processes = *new FreeProcesses;
  static const std::uint64_t machines_share = os::usable_memory() / 2;
  limits.memory = std::min(limits.memory, machines_share);
  const std::string message = pack(handler, log_enabled(LogLevel::debug)) + request;
  for (bool was_killed = false; !urgency.stop.stop_requested();) {
    std::unique_ptr<ChildServer> process = free_processes.take(urgency.priority);
    const bool is_new = process == nullptr;
    if (is_new) {
      const auto forking = lock_llvm();
      process = ChildServer::start(urgency.priority);
      if (process == nullptr) return std::nullopt;
    }
    os::CallOutcome outcome = process->call(answer_with_log, message, limits, urgency.stop);
    if (outcome.end == os::CallEnd::returned) {
      if (reuse == Reuse::allowed) free_processes.add(std::move(process), urgency.priority);
      std::vector<LogLine> lines;
      unpack(std::exchange(outcome.text, {}), lines, outcome.text);
      for (const auto& [level, text] : lines) log_text(level, text);
      return outcome;
    }
    if (!is_new && !process->has_answered()) continue;
    // A signal from outside says nothing about the source.
    if (outcome.end != os::CallEnd::killed || std::exchange(was_killed, true)) return outcome;
  }
  return os::CallOutcome{};
}

}  // namespace surefoot::compiler
