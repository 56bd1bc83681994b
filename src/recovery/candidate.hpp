#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "hal/backend.hpp"

namespace surefoot {

namespace registry {
class KernelVerdicts;
}

/// A device that a context may run on.
struct Candidate {
  DeviceInfo device;
  /// Starts a fresh backend, each time that it is called, from any thread.
  std::function<Result<std::unique_ptr<Backend>>()> open;
  /// Told of a fault of this device, once the work that it interrupted has succeeded on the
  /// candidate that has `successor` as its `number`. That is this one if a fresh worker cured it.
  /// It may be null, is called from any thread, and must not use the context.
  std::function<void(const Error& cause, std::size_t successor, const std::string& where)>
      on_recovery;
  /// Likewise, when the work has come back to this device.
  std::function<void()> on_return;
  std::size_t number = 0;
  /// Likewise, when a wrong result of this device has ended the context.
  std::function<void(const Error& cause)> on_loss;
  /// Of the engine alone: as `open`, but it makes scalar code.
  std::function<Result<std::unique_ptr<Backend>>()> open_scalar;
  /// What verification has found of this device. If it is null, its results are not checked.
  std::shared_ptr<registry::KernelVerdicts> verdicts;
};

/// The device that the program asked for, then those that may stand in. The last is the engine.
using Chain = std::vector<Candidate>;

/// Whether one compiler and one kind of hardware serve both, so that any program means the same.
[[nodiscard]] inline bool share_a_driver(const DeviceInfo& one, const DeviceInfo& other) {
  return one.platform_name == other.platform_name && one.platform_version == other.platform_version;
}

}  // namespace surefoot
