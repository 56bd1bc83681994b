#pragma once

#include "support/clock.hpp"

namespace surefoot {

/// Lets a backend inside a worker wait for its device and for the host's next command at once.
class Doorbell {
 public:
  virtual ~Doorbell() = default;

  /// Whether a command waits to be submitted. `Backend::wait` then returns before its deadline.
  [[nodiscard]] virtual bool has_input() const = 0;
  /// Returns when there is input, when `ring` has been called since the last sleep, or at the
  /// deadline.
  virtual void sleep_until(Deadline deadline) = 0;
  /// Safe from any thread.
  virtual void ring() = 0;
};

}  // namespace surefoot
