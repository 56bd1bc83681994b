#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hal/backend.hpp"
#include "runtime/queue.hpp"

namespace surefoot::icd {

/// A device that the ICD shows.
struct Offer {
  std::string platform_name;
  /// Its extensions, images, versions and the like are cut down by the ICD to what that supports.
  DeviceInfo device;
  /// Makes the backend for a new context. Called from any thread.
  std::function<Result<std::unique_ptr<Backend>>()> open;
  Refusals refusals = Refusals::returned;
  std::string driver;  ///< Offers with the same one, and the same name, share a platform.
  /// Makes an engine that tells contexts of several devices what their kernels write. May be null.
  std::function<Result<std::unique_ptr<Backend>>()> open_engine;
};

/// The devices to show, best first. The ICD calls this once, when it is first asked for platforms,
/// and logs an error. The library that is linked with the ICD's objects defines it: Surefoot's own
/// asks the inventory, and the test driver offers a faulty device.
Result<std::vector<Offer>> find_offers();

}  // namespace surefoot::icd
