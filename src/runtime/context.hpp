#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "hal/backend.hpp"
#include "runtime/buffer.hpp"
#include "runtime/event.hpp"
#include "runtime/queue.hpp"

// What the ICD and the C++ API share. Everything here is safe from any thread, and objects may be
// released in any order: pending commands keep what they use, and still run.
namespace surefoot {

class Scheduler;

/// The outcome of a build, and if it succeeded, a program whose kernels can be launched.
class Executable {
 public:
  Executable(std::shared_ptr<Scheduler> scheduler, ProgramId id,
             std::shared_ptr<const BuildReport> report);
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  ~Executable();

  [[nodiscard]] ProgramId id() const { return id_; }
  [[nodiscard]] const BuildReport& report() const { return *report_; }

  /// The most that the device has launched in a group of one kernel.
  struct Accepted {
    std::atomic<std::uint64_t> items{0};
    std::atomic<std::uint64_t> local_memory{0};
  };

  /// For one of the report's kernels. It is kept here because some programs make a kernel object
  /// for each launch.
  [[nodiscard]] Accepted& largest_accepted_group(const KernelInfo& kernel) const {
    return accepted_groups_[&kernel - report_->kernels.data()];
  }

 private:
  std::shared_ptr<Scheduler> scheduler_;
  ProgramId id_;
  std::shared_ptr<const BuildReport> report_;
  mutable std::vector<Accepted> accepted_groups_;
};

/// A buffer of shared virtual memory.
struct AddressedBuffer {
  HostMemory pages;  ///< The host's memory at the addresses that kernels see.
  std::shared_ptr<Buffer> buffer;
  bool pages_are_a_copy = true;    ///< Otherwise the device computes in them.
  bool is_drivers_choice = false;  ///< Then a fresh worker is unlikely to have its addresses.
};

/// A set of buffers, programs and queues on one backend, whose commands must take effect as if in
/// order.
///
/// When the backend fails, the context logs one line, its pending commands fail, and so does every
/// later call. A context that a forked child inherits fails every call there, promptly.
class Context {
 public:
  explicit Context(std::unique_ptr<Backend> backend, Refusals refusals = Refusals::returned);

  /// Has `callback` told why, if the context fails from now on. It runs as an event's callback
  /// does.
  void when_lost(std::function<void(const std::string& message)> callback);

  [[nodiscard]] const DeviceInfo& device() const;

  /// `contents` is null, or `size` bytes that are copied before this returns.
  Result<std::shared_ptr<Buffer>> create_buffer(std::uint64_t size, const void* contents);
  /// `shape` is packed. `contents` is null, or pixels that lie there as `in_host` says.
  Result<std::shared_ptr<Buffer>> create_image(const ImageShape& shape, const void* contents,
                                               const Layout& in_host);

  /// Waits for the device, and finds addresses that are free on both sides.
  Result<AddressedBuffer> create_addressed_buffer(std::uint64_t size);

  // As `Scheduler`'s.
  void await_users(const void* object);
  [[nodiscard]] std::uint64_t losses() const;

  /// Gives a buffer its first contents, which are copied before this returns. That takes effect
  /// before any later command, and no user event holds it up. `in_host` is for an image.
  Result<void> upload(Buffer& buffer, const void* contents, const Layout& in_host = {});

  /// Waits for the build. Source that does not compile is no error: see the program's report.
  Result<std::shared_ptr<Executable>> build(std::shared_ptr<const ProgramSource> source,
                                            std::uint8_t device = 0);

  /// Waits for the device's answer. The caller keeps the query's program.
  Result<std::vector<std::uint64_t>> ask(Query query);

  Result<std::shared_ptr<Queue>> create_queue(Order order, Timed timed, std::uint8_t device = 0);
  Result<std::shared_ptr<Event>> create_user_event();

 private:
  Result<std::shared_ptr<Buffer>> allocate(Allocate command, const void* contents,
                                           const Layout& in_host);

  std::shared_ptr<Scheduler> scheduler_;
  std::shared_ptr<MemoryUse> memory_use_ = std::make_shared<MemoryUse>();
};

}  // namespace surefoot
