#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "hal/backend.hpp"
#include "hal/doorbell.hpp"
#include "hal/executor.hpp"
#include "support/settings.hpp"

// The worker's side of the process boundary.
namespace surefoot {

/// The devices that a worker has to offer.
class DeviceSource {
 public:
  virtual ~DeviceSource() = default;

  /// Called once, first. An empty list is no error.
  virtual Result<std::vector<DeviceInfo>> list() = 0;

  /// Called at most once, with an index into the list. The last two outlive the backend.
  virtual Result<std::unique_ptr<Backend>> open(std::size_t index, const Settings& settings,
                                                Doorbell& doorbell, Executor& executor) = 0;

  /// Makes transfers from and to `memory` quicker, for as long as the result lives. It may do
  /// nothing. It follows `open`, and leaves the contents alone.
  virtual std::shared_ptr<void> pin(std::span<std::byte> /*memory*/) { return {}; }
};

/// The whole life of a worker process. It ties the process to its parent's life, and only then
/// calls `load`. What the worker logs goes to the parent's log. Its stdout and stderr lead to the
/// parent, which keeps their last lines for messages. It exits without running destructors.
[[noreturn]] void serve(const std::function<Result<std::unique_ptr<DeviceSource>>()>& load);

}  // namespace surefoot
