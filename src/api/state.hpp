#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "api/program_cache.hpp"
#include "platform/cancellation.hpp"
#include "platform/threads.hpp"
#include "runtime/context.hpp"
#include "runtime/open.hpp"
#include "surefoot/context.hpp"

// What the public classes are handles to.
namespace surefoot::v1::detail {

/// Failovers happen deep inside a wait, where the program's callback must not run.
struct FailoverQueue {
  std::atomic<std::size_t> current_device{0};
  std::mutex mutex;
  std::deque<Recovery> unreported;
  std::function<void(const Failover&)> callback;
};

struct ContextState : std::enable_shared_from_this<ContextState> {
  ContextState(Settings settings, const Requirements& requirements);

  [[nodiscard]] const Device& device() const { return devices[failovers->current_device]; }
  /// Programs plan by the first device, or by the one that the context has moved to.
  template <typename Property>
  [[nodiscard]] auto limit(const Property& property) const {
    return std::max(std::invoke(property, devices.front()), std::invoke(property, device()));
  }

  /// Queues a valid command, which uses `buffers` and `also`. None may be mapped.
  Event enqueue(Command command, std::span<BufferState* const> buffers,
                std::shared_ptr<const void> also = nullptr);
  /// Guards the order of commands, and each buffer's `last_use` and `is_mapped`.
  [[nodiscard]] std::unique_lock<std::mutex> lock_order();
  /// As `enqueue`, for a caller that holds that lock. Mapped buffers are allowed.
  std::shared_ptr<surefoot::Event> enqueue_locked(Command command,
                                                  std::span<BufferState* const> buffers,
                                                  std::shared_ptr<const void> also = nullptr);

  /// Ends a call that has waited: reports failovers to the program, then throws if `outcome`
  /// failed.
  void finish_wait(const Result<void>& outcome);

  const Settings settings;
  const std::vector<registry::Device> chain;
  const std::vector<Device> devices;  ///< Of `chain`.
  const std::shared_ptr<FailoverQueue> failovers = std::make_shared<FailoverQueue>();
  surefoot::Context core;
  const std::shared_ptr<Queue> queue;
  std::atomic<bool> records_timings{false};
  ProgramCache programs;

 private:
  const os::ProcessMark owner_;
  std::mutex order_;
};

struct BufferState {
  std::shared_ptr<ContextState> context;
  std::shared_ptr<surefoot::Buffer> core;  ///< Null if there are no elements.
  std::size_t count = 0;
  std::size_t element_size = 0;
  std::shared_ptr<surefoot::Event> last_use;
  bool is_mapped = false;
};

struct ProgramState {
  std::shared_ptr<ContextState> context;
  std::shared_ptr<const BuiltProgram> built;
};

struct EventState {
  std::shared_ptr<ContextState> context;
  std::shared_ptr<surefoot::Event> core;
};

struct Access {
  /// An Argument's contents.
  struct Given {
    using Kind = Argument::Kind;
    Kind kind;
    Type type;
    BufferState* buffer;  ///< Null for a buffer that no context made.
    std::size_t count;
    std::string_view bytes;
  };

  static Given given(const Argument& argument) {
    return {argument.kind_, argument.type_, argument.buffer_.get(), argument.count_,
            argument.bytes_};
  }
  static Event event(EventState state) {
    Event event;
    event.state_ = std::make_shared<EventState>(std::move(state));
    return event;
  }
  static RawBuffer buffer(BufferState state) {
    RawBuffer buffer;
    buffer.state_ = std::make_shared<BufferState>(std::move(state));
    return buffer;
  }
};

/// A buffer whose contents are undefined.
[[nodiscard]] RawBuffer allocate_buffer(const std::shared_ptr<ContextState>& context,
                                        std::size_t count, std::size_t element_size);

}  // namespace surefoot::v1::detail
