#include "runtime/protect.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "hal/features.hpp"
#include "recovery/engine_restart.hpp"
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

/// Has `wrap` applied to each backend that the candidate opens.
template <typename Wrap>
void wrap_backends(Candidate& candidate, const Wrap& wrap) {
  candidate.open = [open = std::move(candidate.open), wrap]() -> Result<std::unique_ptr<Backend>> {
    auto backend = open();
    SUREFOOT_TRY(backend);
    return wrap(*std::move(backend));
  };
}

}  // namespace

Result<std::unique_ptr<Backend>> protect(Chain chain, const Settings& settings,
                                         const JournalLimits& limits) {
  if (chain.size() > 2) {
    const auto is_lesser = [&](const Candidate& candidate) {
      return !can_stand_in(candidate.device, chain.front().device);
    };
    chain.erase(std::remove_if(chain.begin() + 1, chain.end() - 1, is_lesser), chain.end() - 1);
  }
  const auto open_engine = chain.back().open;
  if (settings.timeout) {
    for (Candidate& candidate : chain) {
      wrap_backends(candidate, [limit = *settings.timeout](std::unique_ptr<Backend> backend) {
        return serialise_queues(std::make_unique<TimeLimit>(std::move(backend), limit));
      });
    }
  }
  for (Candidate& candidate : chain) wrap_backends(candidate, order_by_hazards);
  for (Candidate& candidate : chain) {
    if (!candidate.verdicts) continue;
    const verify::Setup setup{candidate.device,         candidate.open,     open_engine,
                              chain.back().open_scalar, candidate.verdicts, settings};
    wrap_backends(candidate, [setup](std::unique_ptr<Backend> backend) {
      return verify::with_verification(std::move(backend), setup);
    });
  }
  // A thorough check has a patience of its own, which must not count against a healthy device.
  const Seconds patience =
      settings.verify == Verification::thorough ? 2 * settings.patience : settings.patience;
  if (!settings.fallback) return chain.front().open();
  if (chain.size() == 1) return open_restartable(chain.front());
  auto first = chain.front().open();
  SUREFOOT_TRY(first);
  return std::make_unique<FailoverBackend>(std::move(chain), *std::move(first), patience,
                                           settings.checkpoint_budget, limits);
}

}  // namespace surefoot
