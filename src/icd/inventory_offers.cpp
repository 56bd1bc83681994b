#include "base/settings_table.hpp"
#include "context/open.hpp"
#include "fleet/fleet.hpp"
#include "icd/offers.hpp"

/// Tells Surefoot's own ICD from a vendor's driver, whatever its file is called.
extern "C" __attribute__((visibility("default"))) const int surefoot_icd_marker = 1;

namespace surefoot::icd {

Result<std::vector<Offer>> find_offers() {
  const auto settings = load_settings();
  SUREFOOT_TRY(settings);
  set_log_level(settings->log);

  const fleet::Fleet fleet = fleet::survey(*settings, fleet::Scope::needed);
  fleet::warn_of_faults(fleet);
  const auto devices = fleet::listed_devices(fleet, *settings);
  SUREFOOT_TRY(devices);
  std::vector<Offer> offers;
  for (const fleet::Device& device : *devices) {
    offers.push_back({fleet::shown_platform_name(device), device.info,
                      [chain = fleet::failover_chain(fleet, device), settings = *settings] {
                        return open_protected(chain, settings);
                      }});
  }
  return offers;
}

}  // namespace surefoot::icd
