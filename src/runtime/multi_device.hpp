#pragma once

#include <memory>
#include <vector>

#include "hal/backend.hpp"
#include "recovery/analyser.hpp"
#include "runtime/device_streams.hpp"
#include "runtime/queue.hpp"

namespace surefoot {

/// One backend for a context of several devices. Its commands take effect as if in order, each on
/// the device that its `Submission` names.
///
/// Each device has a backend of its own, which starts at its first command and recovers by itself.
/// A buffer gets memory on a device when it is first used there, and a program is built there at
/// its first launch. The ranges that a command needs and another device has changed are moved
/// through the host. `open_engine` may be null: every launch is then taken to change all of its
/// buffers.
Result<std::unique_ptr<Backend>> join_devices(std::vector<DeviceOpener> devices,
                                              Analyser::OpenEngine open_engine, Refusals refusals);

}  // namespace surefoot
