#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "platform/descriptor.hpp"

namespace surefoot::os {

enum class CallEnd : char {
  returned,
  out_of_memory,
  out_of_stack,
  out_of_time,
  crashed,
  killed,
};

struct CallLimits {
  std::uint64_t memory = 0;          ///< How many more bytes it may map.
  std::chrono::microseconds time{};  ///< Of the processor, so a busy machine changes nothing.
};

struct CallOutcome {
  CallEnd end = CallEnd::killed;
  std::string text;                ///< What it returned, or gave to `end_child_call`.
  std::uint64_t memory_limit = 0;  ///< What it was allowed: less than was asked under `ulimit -v`.
};

/// A forked copy of this process that runs functions for it, and alone suffers if one runs away.
/// It ends by itself after a call that fails or makes it large, and when it has long had no call.
class ChildServer {
 public:
  /// It sees memory as it was at the start, but for what earlier calls have changed. It must need
  /// no lock that another thread held then, but for the allocator's.
  using Handler = std::string (*)(std::string_view request);

  /// On a busy core, a child of low priority gets about a quarter of the time.
  enum class Priority : bool { normal, low };

  static constexpr std::chrono::seconds longest_wait{5};

  /// Null if no process can be started. Handlers have the rest of this thread's stack, and the
  /// child does not outlive this thread.
  [[nodiscard]] static std::unique_ptr<ChildServer> start(Priority priority);

  ChildServer(int pid, Descriptor socket) : pid_(pid), socket_(std::move(socket)) {}
  ChildServer(const ChildServer&) = delete;
  ChildServer& operator=(const ChildServer&) = delete;
  ~ChildServer() { reap(); }

  /// A request to stop kills the child.
  [[nodiscard]] CallOutcome call(Handler handler, std::string_view request,
                                 const CallLimits& limits, const std::stop_token& stop);

  /// False if the child ended without a word, which it may have done before the last call.
  [[nodiscard]] bool has_answered() const { return pid_ != 0; }

 private:
  int reap();

  int pid_;
  Descriptor socket_;
};

/// Only within a handler. It allocates nothing.
[[noreturn]] void end_child_call(CallEnd end, std::string_view text = {});

}  // namespace surefoot::os
