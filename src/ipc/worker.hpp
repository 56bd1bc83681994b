#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hal/backend.hpp"
#include "support/settings.hpp"

// The host's side of the process boundary.
namespace surefoot {

class Connection;
class PinnedHeap;
class SharedHeap;

/// Memory that outlives a worker, and that the one started in its place can use as it is.
struct WorkerMemory {
  std::shared_ptr<SharedHeap> buffers;  ///< Of the engine.
  std::shared_ptr<PinnedHeap> pinned;   ///< For a driver.
};

Result<std::shared_ptr<SharedHeap>> make_shared_heap();

/// Why a worker stopped serving.
enum class WorkerEnd {
  none,      ///< It has not: it is busy, idle or hung.
  reported,  ///< It sent an error.
  died,      ///< It crashed, exited or was killed.
  garbled,   ///< It sent something that makes no sense.
};

/// A worker process. It is killed when the last of this object and the backend that it opened is
/// destroyed. Errors say how it ended and quote the end of its output. For one thread at a time.
class Worker {
 public:
  /// Changes to the environment. Nothing as a value removes the variable.
  using Variables = std::map<std::string, std::optional<std::string>>;

  /// Starts `surefoot-driver` on a vendor's library. Neither start waits for the process.
  static Result<Worker> start_driver(const std::string& library, Variables variables = {},
                                     std::shared_ptr<PinnedHeap> pinned = {});
  static Result<Worker> start_engine(std::shared_ptr<SharedHeap> buffers = {});

  /// The first step: waits for the library to load.
  Result<void> await_load(Deadline deadline);
  /// The second step: waits for the list of devices.
  Result<std::vector<DeviceInfo>> await_devices(Deadline deadline);

  /// The backend for one of the worker's devices, which `device` describes. Call it once, with or
  /// without the steps above. It does not wait: a failure to open is that of the first command, as
  /// is a device of another name at `index`.
  [[nodiscard]] std::unique_ptr<Backend> open(std::size_t index, DeviceInfo device,
                                              const Settings& settings);

  /// Once a command has completed: the open device's answers that a list of devices lacks, because
  /// asking for them takes a context. Its image formats are one.
  [[nodiscard]] const std::map<std::uint32_t, Bytes>& late_answers() const;

  /// After an error from a step or from the backend, tells a crash from a hang or a refusal.
  [[nodiscard]] WorkerEnd end() const;
  /// The last lines of its stdout and stderr, joined.
  [[nodiscard]] std::string last_words() const;
  [[nodiscard]] int process_id() const;

 private:
  Worker(std::shared_ptr<Connection> connection, std::shared_ptr<PinnedHeap> pinned)
      : connection_(std::move(connection)), pinned_(std::move(pinned)) {}

  std::shared_ptr<Connection> connection_;
  std::shared_ptr<PinnedHeap> pinned_;
};

}  // namespace surefoot
