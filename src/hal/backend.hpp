#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "hal/command.hpp"
#include "hal/device_info.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"

namespace surefoot {

/// Whether a command's completion must say when it ran. Timing slows some drivers.
enum class Timed : bool { no, yes };

struct Completion {
  std::uint64_t start_ns = 0;  ///< On the clock of `now_ns`. Both may be 0 if it was not timed.
  std::uint64_t end_ns = 0;
  std::string printed;                       ///< What a launch wrote with printf.
  std::shared_ptr<const BuildReport> build;  ///< For a Build, and only then.
};

/// One device, as a stream of commands that take effect in order.
///
/// Callers check ids, ranges and arguments first. The first command that fails ends the stream: the
/// commands before it still complete, and from then on `wait` returns its error and `submit` does
/// nothing. Once `wait` has returned an error, or the backend is destroyed, no command touches host
/// memory again.
///
/// One thread at a time may call `submit` and `wait`. The others are safe from any thread.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual const DeviceInfo& device() const = 0;

  /// Memory that the host can address and an `Allocate` of this size can adopt, so that mapping it
  /// copies nothing. Null if the device has memory of its own.
  virtual Result<HostMemory> shareable_memory(std::uint64_t /*size*/) { return HostMemory(); }

  /// Appends a command. Only a backend inside a worker may block here, or in `wait` past a deadline
  /// that lies ahead: the process outside keeps the time for it.
  virtual void submit(const Command& command, Timed timed) = 0;

  /// The completion of the oldest command that has not had one. Nothing if `deadline` comes first,
  /// and nothing at once if no command is pending. Commands may advance only during calls to this.
  virtual Result<std::optional<Completion>> wait(Deadline deadline) = 0;

  /// Stops whatever is running, if it can. Neither `submit` nor `wait` may follow.
  virtual void abandon() {}
};

/// Runs one command on a backend that has none pending. Missing the deadline is a device's fault,
/// and leaves the command pending.
Result<Completion> run(Backend& backend, const Command& command, Deadline deadline = no_deadline);

}  // namespace surefoot
