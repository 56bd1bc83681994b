#pragma once

namespace surefoot::os {

/// Calls `call(argument)`. If that ends the thread, the thread sleeps for good instead of unwinding
/// its callers, which may not allow that.
void call_or_sleep_for_good(void (*call)(void*), void* argument);

}  // namespace surefoot::os
