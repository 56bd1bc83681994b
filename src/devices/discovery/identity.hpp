#pragma once

#include <vector>

#include "devices/inventory.hpp"

// What a device is, judged from what it says about itself.
namespace surefoot::registry {

[[nodiscard]] Device engine(const Settings& settings);

[[nodiscard]] Kind kind_of(const DeviceInfo& info);

/// Gives a driver's devices their ids and kinds.
[[nodiscard]] std::vector<Device> identify(const Driver& driver, std::vector<DeviceInfo> infos);

/// The first part of its devices' ids: "pocl" for libpocl.so.2.
[[nodiscard]] std::string short_name(const std::string& library);

/// Whether two drivers lead to one card, going by its UUID or PCI address. Names prove nothing.
[[nodiscard]] bool same_hardware(const Device& one, const Device& other);

}  // namespace surefoot::registry
