#pragma once

#include <memory>

#include "hal/backend.hpp"
#include "hal/executor.hpp"
#include "platform/target.hpp"
#include "support/settings.hpp"

namespace surefoot::engine {

/// The CPU engine in this process. A kernel that crashes takes the process with it. The processor
/// must support `target`. With an executor, queues run side by side, and the engine must outlive
/// its jobs. Without one, each command runs as it is submitted.
[[nodiscard]] std::unique_ptr<Backend> make_engine(const Settings& settings,
                                                   const os::Target& target = os::host_target(),
                                                   Executor* executor = nullptr);

}  // namespace surefoot::engine
