#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

// Calls a function in a forked copy of this process, which alone suffers if it runs away.
namespace surefoot::os {

enum class CallEnd : char { returned, out_of_memory, out_of_stack, crashed, killed, not_started };

struct CallOutcome {
  CallEnd end = CallEnd::not_started;
  std::string text;                ///< What it returned, or gave to `end_child_call`.
  std::uint64_t memory_limit = 0;  ///< What it was allowed: less than was asked under `ulimit -v`.
};

/// Waits for `body`, which may map `memory` more bytes and has the rest of this thread's stack. It
/// must need no lock that another thread may hold, but for the allocator's.
[[nodiscard]] CallOutcome call_in_child(std::uint64_t memory,
                                        const std::function<std::string()>& body);

/// Only within such a body. It allocates nothing.
[[noreturn]] void end_child_call(CallEnd end, std::string_view text = {});

}  // namespace surefoot::os
