#pragma once

#include <sys/types.h>

#include <memory>
#include <span>
#include <string>

namespace surefoot::os {

/// One end of a socket. Each call moves all of its bytes, or returns false.
struct Channel {
  [[nodiscard]] bool send(std::span<const std::byte> bytes) const;
  [[nodiscard]] bool receive(std::span<std::byte> bytes) const;

  int descriptor;
};

/// A copy of this program, with a socket for its stdin and no other link to the world. It should
/// end when the socket closes.
class HelperProcess {
 public:
  /// Runs it with one argument. Null if it cannot be started.
  [[nodiscard]] static std::unique_ptr<HelperProcess> start(const char* argument);
  /// For code in another's program, such as Python: helpers are this program instead. Call it
  /// before any helper is started.
  static void use_program(std::string path);
  HelperProcess(pid_t pid, Channel channel);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess() { stop(); }

  [[nodiscard]] Channel channel() const { return channel_; }
  /// Ends it, unless this is a forked child of its starter. True if it had already ended for
  /// passing `limit_cpu_time`.
  bool stop();

 private:
  pid_t pid_;
  pid_t starter_;
  Channel channel_;
};

/// In a helper: its end of the socket. From now on a crash leaves no core file.
[[nodiscard]] Channel become_helper();

/// Ends this process after that much more processor time, so a slow disk is not taken for a hang.
void limit_cpu_time(int seconds);

}  // namespace surefoot::os
