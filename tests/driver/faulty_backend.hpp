#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace surefoot::test_driver {

/// The driver's device number `index`: a CPU engine of its own, with the plan's faults. Commands
/// run one at a time, inside `wait`, so each fault falls between the same two commands in every
/// run.
Result<std::unique_ptr<Backend>> open_faulty_backend(unsigned index, DeviceInfo device);

}  // namespace surefoot::test_driver
