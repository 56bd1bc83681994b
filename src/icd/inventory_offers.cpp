#include <algorithm>

#include "devices/inventory.hpp"
#include "icd/offers.hpp"
#include "runtime/open.hpp"
#include "support/settings_table.hpp"

/// Tells Surefoot's own ICD from a vendor's driver, whatever its file is called.
extern "C" __attribute__((visibility("default"))) const int surefoot_icd_marker = 1;

namespace surefoot::icd {

Result<std::vector<Offer>> find_offers() {
  const auto settings = load_settings();
  SUREFOOT_TRY(settings);
  set_log_level(settings->log);

  const registry::Inventory inventory =
      registry::take_inventory(*settings, registry::Scope::needed);
  registry::warn_of_faults(inventory);
  const auto devices = registry::listed_devices(inventory, *settings);
  SUREFOOT_TRY(devices);
  const registry::Device& engine =
      *std::ranges::find(inventory.devices, registry::Kind::engine, &registry::Device::kind);
  std::vector<Offer> offers;
  for (const registry::Device& device : *devices) {
    offers.push_back({registry::shown_platform_name(device), device.info,
                      [chain = registry::failover_chain(inventory, device), settings = *settings] {
                        return open_protected(chain, settings);
                      },
                      refusals_under(*settings, Refusals::returned), device.library,
                      [engine, settings = *settings] { return registry::open(engine, settings); }});
  }
  return offers;
}

}  // namespace surefoot::icd
