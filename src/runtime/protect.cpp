#include "runtime/protect.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "hal/features.hpp"
#include "recovery/failover_backend.hpp"
#include "recovery/time_limit.hpp"
#include "runtime/hazards.hpp"
#include "verify/verifier.hpp"

namespace surefoot {
namespace {

/// Source adapts itself to a device's features, so on a lesser one it may build and then read the
/// program's data wrongly.
bool can_stand_in(const DeviceInfo& substitute, const DeviceInfo& original) {
  return substitute.get<cl_uint>(CL_DEVICE_ADDRESS_BITS) ==
             original.get<cl_uint>(CL_DEVICE_ADDRESS_BITS) &&
         Features::of(substitute).includes(Features::of(original));
}

/// Has `wrap` applied to each backend that the link opens.
template <typename Wrap>
void wrap_backends(Candidate& link, const Wrap& wrap) {
  link.open = [open = std::move(link.open), wrap]() -> Result<std::unique_ptr<Backend>> {
    auto backend = open();
    SUREFOOT_TRY(backend);
    return wrap(*std::move(backend));
  };
}

}  // namespace

Result<std::unique_ptr<Backend>> protect(std::vector<Candidate> chain, const Settings& settings,
                                         const JournalLimits& limits) {
  if (chain.size() > 2) {
    const auto is_lesser = [&](const Candidate& link) {
      return !can_stand_in(link.device, chain.front().device);
    };
    chain.erase(std::remove_if(chain.begin() + 1, chain.end() - 1, is_lesser), chain.end() - 1);
  }
  if (settings.timeout) {
    for (Candidate& link : chain) {
      wrap_backends(link, [limit = *settings.timeout](std::unique_ptr<Backend> backend) {
        return serialise_queues(std::make_unique<TimeLimit>(std::move(backend), limit));
      });
    }
  }
  // Verifying is outside the time limit, and has a patience of its own: neither may count against a
  // healthy device.
  for (std::size_t link = 0; settings.verify && link + 1 < chain.size(); ++link) {
    wrap_backends(chain[link], [engine = chain.back(), settings](std::unique_ptr<Backend> backend) {
      return serialise_queues(
          std::make_unique<verify::Verifier>(std::move(backend), engine, settings));
    });
  }
  for (Candidate& link : chain) wrap_backends(link, order_by_hazards);
  const Seconds patience = settings.verify ? 2 * settings.patience : settings.patience;
  if (chain.size() == 1 || !settings.fallback) return chain.front().open();
  auto first = chain.front().open();
  SUREFOOT_TRY(first);
  return serialise_queues(
      std::make_unique<FailoverBackend>(std::move(chain), *std::move(first), patience, limits));
}

}  // namespace surefoot
