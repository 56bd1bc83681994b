#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "devices/inventory.hpp"

// What a device may lack. One that claims such a feature and fails its test goes on without it.
namespace surefoot::registry {

inline constexpr std::string_view doubles_test = "doubles";
inline constexpr std::string_view int64_atomics_test = "int64_atomics";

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

/// A backend that takes over from `original`, made to leave undefined the macros of the features
/// that `original` lacks. Source that adapts itself to them then lays out its data as before.
[[nodiscard]] std::unique_ptr<Backend> with_macros_of(const DeviceInfo& original,
                                                      std::unique_ptr<Backend> backend);

}  // namespace surefoot::registry
