#pragma once

#include "platform/child.hpp"

namespace surefoot::os {

struct Spawned {
  int id = 0;  ///< 0 under Valgrind, which does not let us learn it.
  bool is_orphan = false;
};

/// Starts the process of a `Child`, with `output` as its stdout and stderr. It is an orphan unless
/// orphans come back to this process, or have been seen to stay zombies, as in some containers.
Result<Spawned> spawn(const ChildSpec& spec, int link, int output);

/// Sees to it that a process which has ended, or is ending, leaves no zombie. It does not wait.
void collect(Spawned process);

}  // namespace surefoot::os
