#pragma once

#include <vector>

#include "devices/inventory.hpp"
#include "surefoot/device.hpp"

namespace surefoot::v1::detail {

[[nodiscard]] Device public_device(const registry::Device& device);

/// The failover chain of the best device that the settings choose and that meets `requirements`,
/// without the devices that do not. If none does, the error says what each lacks.
[[nodiscard]] std::vector<registry::Device> choose_chain(const Settings& settings,
                                                         const Requirements& requirements);

}  // namespace surefoot::v1::detail
