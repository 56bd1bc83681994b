#pragma once

#include <mutex>
#include <set>

#include "platform/descriptor.hpp"

// The link is a socket between a `Child` and its process. The parent never writes to it, and the
// kernel kills the child's process group when the parent's end closes.
namespace surefoot::os {

inline constexpr int link_fd = 3;
inline constexpr int first_inherited_fd = 4;

/// What the child's monitor writes to the link: each field once it is known.
struct MonitorReport {
  int worker = 0;        ///< The id of the process that does the work.
  int wait_status = -1;  ///< How that process ended.
};

/// The ends of links that are open in this process. A forked copy of it closes them, or it would
/// keep the other end from seeing this process die.
struct OpenLinks {
  std::mutex mutex;  ///< No fork happens while it is held.
  std::set<Descriptor*> ends;

  static OpenLinks& all();
};

}  // namespace surefoot::os
