#include "context/open.hpp"

#include "context/failover/protect.hpp"

namespace surefoot {

Result<std::unique_ptr<Backend>> open_protected(const std::vector<fleet::Device>& chain,
                                                const Settings& settings) {
  std::vector<Link> links;
  links.reserve(chain.size());
  for (const fleet::Device& device : chain) {
    links.push_back({device.info, [device, settings] { return fleet::open(device, settings); }});
  }
  return protect(std::move(links), settings);
}

}  // namespace surefoot
