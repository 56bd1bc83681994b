// Ctrl-C as a flag, so that a program can keep what it has computed. For programs only: a library
// installs no signal handler.
#pragma once

namespace surefoot::os {

/// From now on SIGINT, SIGTERM and SIGHUP only set the flag, unless they are being ignored. Another
/// SIGINT, half a second or more after the first signal, ends the process as usual.
void catch_interrupts();

/// Whether one of those signals has come. Safe from any thread.
[[nodiscard]] bool interrupted();

/// What a program that stopped early should exit with: 128 plus the signal, so 130 for Ctrl-C.
/// It is 0 if none has come.
[[nodiscard]] int interrupted_status();

}  // namespace surefoot::os
