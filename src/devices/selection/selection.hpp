#pragma once

#include "devices/inventory.hpp"

namespace surefoot::registry {

/// Whether `choice`, a value of the `device` setting, names the device. An empty one names none.
[[nodiscard]] bool is_chosen(const Device& device, std::string_view choice);

/// Whether `choice` names the engine, whatever else the machine has.
[[nodiscard]] bool chooses_engine_alone(std::string_view choice);

}  // namespace surefoot::registry
