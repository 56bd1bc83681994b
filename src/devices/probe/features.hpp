#pragma once

#include <memory>
#include <string>
#include <vector>

#include "devices/inventory.hpp"
#include "hal/features.hpp"

// What a device may lack. One that claims such a feature and fails its test goes on without it.
namespace surefoot::registry {

/// The first test that failed and is no feature's, which rules the device out. Null if none did.
[[nodiscard]] const TestResult* fatal_failure(const std::vector<TestResult>& tests);

/// The names of the features whose tests failed.
[[nodiscard]] std::vector<std::string> failed_features(const std::vector<TestResult>& tests);

/// Takes those features out of what the device says about itself.
void hide_failed_features(Device& device);

/// The device's backend, made to build in keeping with `device.info`. Source sees no macro of a
/// feature that is missing there, and does not compile if it uses one that failed.
[[nodiscard]] std::unique_ptr<Backend> without_failed_features(std::unique_ptr<Backend> backend,
                                                               const Device& device);

}  // namespace surefoot::registry
