#pragma once

#include <optional>

#include "platform/child_server.hpp"

// Clang and the passes run in processes of their own. So kernels compile side by side, and a source
// that exhausts or crashes the compiler harms nothing in the process that holds the buffers.
namespace surefoot::compiler {

/// How much a compilation matters.
struct Urgency {
  os::ChildServer::Priority priority = os::ChildServer::Priority::normal;
  std::stop_token stop;
};

/// Whether a process may take other calls after one.
enum class Reuse : bool { allowed, forbidden };

/// Runs `handler` in a process that is free, or else in a new one, and logs what it logged there.
/// The memory is kept within half of the machine's. Returns nothing if no process can be started.
[[nodiscard]] std::optional<os::CallOutcome> call_compiler_process(os::ChildServer::Handler handler,
                                                                   const std::string& request,
                                                                   os::CallLimits limits,
                                                                   const Urgency& urgency = {},
                                                                   Reuse reuse = Reuse::allowed);

}  // namespace surefoot::compiler
