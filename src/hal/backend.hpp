#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "hal/command.hpp"
#include "hal/device_info.hpp"
#include "hal/submission.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"

namespace surefoot {

struct ProgramFacts;

struct Completion {
  std::uint64_t start_ns = 0;  ///< On the clock of `now_ns`. Both may be 0 if it was not timed.
  std::uint64_t end_ns = 0;
  std::string printed;                       ///< What a launch wrote with printf.
  std::shared_ptr<const BuildReport> build;  ///< For a Build, and only then.
  QueueId queue = QueueId::context;
  /// Set if this command alone failed, and the stream goes on. Either the device refused a
  /// `refusable` one, which then did nothing, or the engine was killed while it ran.
  std::optional<Error> error;
  std::shared_ptr<const ProgramFacts> facts;  ///< For an Analyse, and only then.
  std::vector<std::uint64_t> answer;          ///< For a Query or a Reserve. It may be empty.
};

/// What a backend knows of a wrong result.
struct Doubt {
  /// How far data has got that the commands in doubt may have spoiled.
  enum class Reach : std::uint8_t {
    device,   ///< No Read with an audience has completed with it.
    host,     ///< One may have.
    program,  ///< The program has read what was proved wrong.
  };

  std::uint64_t from = 0;  ///< The `Submission::position` of the first command in doubt.
  Reach reach = Reach::device;
  /// Whether a fresh backend on this device will get it right, by building without optimisation.
  bool is_curable = false;
  std::string finding;  ///< The error's message, without what it says of the results in doubt.
};

/// Host memory that a device reaches with no copy in between. Safe from any thread.
class PinnedAllocator {
 public:
  virtual ~PinnedAllocator() = default;

  /// Its contents are undefined. It outlives any backend.
  virtual Result<HostMemory> allocate(std::uint64_t size) = 0;
  [[nodiscard]] virtual bool contains(const std::byte* address) = 0;
  /// False once a driver is seen to have written over it at random.
  [[nodiscard]] virtual bool is_intact() = 0;
};

/// One device, as a stream of commands on several queues. Those of one queue take effect and are
/// reported in order. Queues are ordered only by `Submission::after`, unless the backend is one
/// that `order_by_hazards` made or that wraps one: its commands take effect as if in the order
/// given.
///
/// Callers check ids, ranges and arguments first. The first command that fails ends the stream: the
/// commands before it on its queue still complete, and from then on `wait` returns its error and
/// `submit` does nothing. Once `wait` has returned an error, or the backend is destroyed, no
/// command touches host memory again.
///
/// One thread at a time may call `submit`, `wait`, `facts_of` and `has_own_work`. The others are
/// safe from any thread.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual const DeviceInfo& device() const = 0;

  /// Memory that the host can address and the command can adopt, so that mapping it copies nothing.
  /// It lies at the command's address, if it has one. Null if the device has memory of its own.
  virtual Result<HostMemory> shareable_memory(const Allocate& /*allocate*/) { return HostMemory(); }

  /// Null if transfers would gain nothing by it.
  [[nodiscard]] virtual std::shared_ptr<PinnedAllocator> pinned_allocator() const { return {}; }

  /// Appends a command. Only a backend inside a worker may block here, or in `wait` past a deadline
  /// that lies ahead: the process outside keeps the time for it.
  virtual void submit(const Command& command, const Submission& how) = 0;

  /// The completion of the oldest command of some queue. Nothing if `deadline` comes first, and
  /// nothing at once if no command is pending. Commands may advance only during calls to this.
  virtual Result<std::optional<Completion>> wait(Deadline deadline) = 0;

  /// Those of a launch that could be submitted now, until the next call. Null if none are known.
  [[nodiscard]] virtual const KernelFacts* facts_of(const Launch& /*launch*/) const { return {}; }

  /// Whether `wait` should be called now and then although no command is pending.
  [[nodiscard]] virtual bool has_own_work() const { return false; }

  /// Once `wait` has returned a wrong result. Null otherwise.
  [[nodiscard]] virtual const Doubt* doubt() const { return nullptr; }

  /// Stops whatever is running, if it can. Neither `submit` nor `wait` may follow.
  virtual void abandon() {}
};

/// A backend that passes on to another whatever it does not override.
class BackendDecorator : public Backend {
 public:
  explicit BackendDecorator(std::unique_ptr<Backend> inner) : inner_(std::move(inner)) {}

  [[nodiscard]] const DeviceInfo& device() const override { return inner_->device(); }
  Result<HostMemory> shareable_memory(const Allocate& allocate) override {
    return inner_->shareable_memory(allocate);
  }
  [[nodiscard]] std::shared_ptr<PinnedAllocator> pinned_allocator() const override {
    return inner_->pinned_allocator();
  }
  void submit(const Command& command, const Submission& how) override {
    inner_->submit(command, how);
  }
  Result<std::optional<Completion>> wait(Deadline deadline) override {
    return inner_->wait(deadline);
  }
  [[nodiscard]] const KernelFacts* facts_of(const Launch& launch) const override {
    return inner_->facts_of(launch);
  }
  [[nodiscard]] bool has_own_work() const override { return inner_->has_own_work(); }
  [[nodiscard]] const Doubt* doubt() const override { return inner_->doubt(); }
  void abandon() override { inner_->abandon(); }

 protected:
  std::unique_ptr<Backend> inner_;
};

/// Runs one command on a backend that has none pending. Missing the deadline is a device's fault,
/// and leaves the command pending.
Result<Completion> run(Backend& backend, const Command& command, Deadline deadline = no_deadline);

}  // namespace surefoot
