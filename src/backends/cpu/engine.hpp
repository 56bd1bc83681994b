#pragma once

#include <memory>

#include "hal/backend.hpp"
#include "platform/target.hpp"
#include "support/settings.hpp"

namespace surefoot::engine {

/// The CPU engine in this process. It runs each command as it is submitted, and a kernel that
/// crashes takes the process with it. The processor must support `target`.
[[nodiscard]] std::unique_ptr<Backend> make_engine(const Settings& settings,
                                                   const os::Target& target = os::host_target());

}  // namespace surefoot::engine
