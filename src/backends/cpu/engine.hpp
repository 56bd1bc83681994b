#pragma once

#include <memory>

#include "compiler/options.hpp"
#include "hal/backend.hpp"
#include "support/settings.hpp"

namespace surefoot::engine {

/// The CPU engine in this process. It runs each command as it is submitted, and a kernel that
/// crashes takes the process with it. The processor must support `level`.
[[nodiscard]] std::unique_ptr<Backend> make_engine(const Settings& settings,
                                                   compiler::Level level = compiler::host_level());

}  // namespace surefoot::engine
