#include "context/open.hpp"

#include <atomic>

#include "base/os/host.hpp"
#include "context/failover/protect.hpp"
#include "fleet/features.hpp"
#include "fleet/incidents.hpp"

namespace surefoot {

Result<std::unique_ptr<Backend>> open_protected(const std::vector<fleet::Device>& chain,
                                                const Settings& settings,
                                                const RecoveryObserver& observer) {
  const auto devices = std::make_shared<const std::vector<fleet::Device>>(chain);
  // As of the start, or of the last recovery. A device that is lost to a suspend is not at fault.
  const auto asleep = std::make_shared<std::atomic<double>>(os::time_asleep().count());
  std::vector<Link> links;
  links.reserve(chain.size());
  for (const fleet::Device& device : chain) {
    const std::size_t number = links.size();
    const auto open = [devices, number, settings]() -> Result<std::unique_ptr<Backend>> {
      auto backend = fleet::open((*devices)[number], settings);
      if (!backend || number == 0) return backend;
      return fleet::with_macros_of(devices->front().info, *std::move(backend));
    };
    const auto on_recovery = [=](const Error& cause, std::size_t successor) {
      const double asleep_now = os::time_asleep().count();
      const bool slept = asleep_now - asleep->exchange(asleep_now) > 1;
      const std::string destination = successor == number
                                          ? "the same device, with its driver restarted"
                                          : (*devices)[successor].info.name();
      fleet::record_incident((*devices)[number], cause, destination, slept, settings);
      if (observer) observer({number, successor, cause});
    };
    links.push_back({device.info, open, on_recovery, number});
  }
  return protect(std::move(links), settings);
}

}  // namespace surefoot
