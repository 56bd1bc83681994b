#pragma once

namespace surefoot::os {

/// New threads get a stack of `ulimit -s`, but only 2 MiB if that is unlimited. This gives them
/// 8 MiB then. It affects the whole process, so it is for workers.
void widen_default_thread_stacks();

}  // namespace surefoot::os
