#include "platform/display.hpp"

#include "platform/directory.hpp"
#include "platform/files.hpp"
#include "platform/host.hpp"

namespace surefoot::os {

bool drives_display(const std::string& pci_address) {
  for (const std::string& card :
       entries_of(system_path("/sys/bus/pci/devices/" + pci_address + "/drm"))) {
    for (const std::string& connector : entries_of(card)) {
      const auto state = read_file(connector + "/enabled", 4096);
      if (state && state->starts_with("enabled")) return true;
    }
  }
  return false;
}

}  // namespace surefoot::os
