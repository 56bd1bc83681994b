#pragma once

namespace surefoot::os {

/// Like std::atexit, but `handler` is told the exit status.
void call_at_exit(void (*handler)(int status));

}  // namespace surefoot::os
