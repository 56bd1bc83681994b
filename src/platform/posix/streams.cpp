#include "platform/streams.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

#include "platform/cancellation.hpp"
#include "platform/descriptor.hpp"

namespace surefoot::os {
namespace {

/// Discards the SIGPIPE and SIGXFSZ that this thread raises during the object's life.
class NoWriteSignals {
 public:
  NoWriteSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGPIPE);
    sigaddset(&signals_, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals_, &previous_);
  }
  NoWriteSignals(const NoWriteSignals&) = delete;
  NoWriteSignals& operator=(const NoWriteSignals&) = delete;
  ~NoWriteSignals() {
    for (const int signal : {SIGPIPE, SIGXFSZ}) {
      if (sigismember(&previous_, signal) == 1) sigdelset(&signals_, signal);
    }
    const timespec at_once{};
    while (sigtimedwait(&signals_, nullptr, &at_once) > 0) continue;
    pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
  }

 private:
  DeferCancellation until_restored_;
  sigset_t signals_{};
  sigset_t previous_{};
};

const FileIdentity stderr_at_start = identity_of_descriptor(STDERR_FILENO);

/// A program that has closed stderr may get its number for a file of data. A file that is put
/// there on purpose is inherited by children and, if all else was closed too, is opened as a log.
bool stderr_is_a_data_file() {
  struct stat status{};
  if (fstat(STDERR_FILENO, &status) != 0 || !S_ISREG(status.st_mode) ||
      identity_of_descriptor(STDERR_FILENO) == stderr_at_start) {
    return false;
  }
  return (fcntl(STDERR_FILENO, F_GETFD) & FD_CLOEXEC) != 0 ||
         (program_closed_descriptors() && (fcntl(STDERR_FILENO, F_GETFL) & O_APPEND) == 0);
}

}  // namespace

void write_stderr(std::string_view text) {
  const NoWriteSignals guard;
  if (stderr_is_a_data_file()) return;
  while (!text.empty()) {
    const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return;
    text.remove_prefix(written);
  }
}

void write_stdout(std::string_view text) {
  const NoWriteSignals guard;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace surefoot::os
