#pragma once

#include <functional>
#include <vector>

#include "devices/cache/record.hpp"
#include "devices/probe/self_test.hpp"

namespace surefoot::registry {

/// Whether a device is worth a self-test. Called from any thread.
using DeviceFilter = std::function<bool(const Device&)>;

/// Lists a driver's devices, and self-tests those that are wanted and have no test run in
/// `known`, in parallel, each in a worker of its own. What fails is tried again with an empty
/// kernel cache. Returns `known` with what was found added. `listener` is called from any thread.
[[nodiscard]] ProbeRecord probe(const Driver& driver, ProbeRecord known, const DeviceFilter& wanted,
                                const Settings& settings, const StepListener& listener);

/// The same self-test, of the CPU engine.
[[nodiscard]] TestRun self_test_engine(const Device& engine, const Settings& settings);

}  // namespace surefoot::registry
