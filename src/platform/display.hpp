#pragma once

#include <string>

namespace surefoot::os {

/// Whether the graphics card at a PCI address, such as "0000:01:00.0", has a screen turned on.
[[nodiscard]] bool drives_display(const std::string& pci_address);

}  // namespace surefoot::os
