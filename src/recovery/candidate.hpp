#pragma once

#include <functional>
#include <memory>

#include "hal/backend.hpp"

namespace surefoot {

/// A device that a context may run on.
struct Candidate {
  DeviceInfo device;
  /// Starts a fresh backend, each time that it is called.
  std::function<Result<std::unique_ptr<Backend>>()> open;
  /// Told of a fault of this device, once the work that it interrupted has succeeded on the link
  /// that has `successor` as its `number`. That is this link if a fresh worker cured it. It may be
  /// null, is called from any thread, and must not use the context.
  std::function<void(const Error& cause, std::size_t successor)> on_recovery;
  std::size_t number = 0;
};

}  // namespace surefoot
