#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "hal/backend.hpp"
#include "runtime/event.hpp"

namespace surefoot {

class Scheduler;
struct QueueState;

enum class Order { in_order, out_of_order };

/// What becomes of work that is too large for the device: the program gets the driver's error, or
/// the work moves to another device.
enum class Refusals { returned, moved };

/// What a queue is asked to do.
struct Operation {
  /// A valid Write, Read, Copy, Fill or Launch. Without one the operation only marks a point.
  std::optional<Command> command;
  /// Kept until the operation ends, then let go with no lock held. It must keep alive every Buffer
  /// and Executable that the command names.
  std::vector<std::shared_ptr<const void>> uses;
  /// Events of the same context. If one fails, the operation does not run, and fails with
  /// CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST.
  std::vector<std::shared_ptr<Event>> after;
  /// On an out-of-order queue: it waits for all earlier operations, or all later ones wait for it.
  bool waits_for_earlier = false;
  bool holds_later = false;
  Timed timed = Timed::no;  ///< On a timed queue, all operations are.
  /// The device may well refuse the command. Unless a user event holds it back, enqueuing waits to
  /// hear, and returns the driver's error.
  bool refusable = false;
  std::optional<std::uint8_t> device;  ///< As in `Submission`. A queue gives its own.
};

/// Operations start by themselves, so there is nothing to flush.
class Queue {
 public:
  Queue(std::shared_ptr<Scheduler> scheduler, Order order, Timed timed, std::uint8_t device);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  /// Does not wait for the device, unless very many operations are pending.
  Result<std::shared_ptr<Event>> enqueue(Operation operation);

  /// Waits for every operation so far. Only a failure of the context is an error.
  Result<void> finish();

 private:
  std::shared_ptr<Scheduler> scheduler_;
  std::unique_ptr<QueueState> state_;
};

}  // namespace surefoot
