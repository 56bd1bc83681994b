#include "runtime/open.hpp"

#include <atomic>

#include "devices/cache/incidents.hpp"
#include "devices/cache/kernel_verdicts.hpp"
#include "ipc/pinned_heap.hpp"
#include "platform/host.hpp"
#include "runtime/protect.hpp"

namespace surefoot {

Refusals refusals_under(const Settings& settings, Refusals usual) {
  if (!settings.fallback) return Refusals::returned;
  if (!settings.move_refused) return usual;
  return *settings.move_refused ? Refusals::moved : Refusals::returned;
}

Result<std::unique_ptr<Backend>> open_protected(const std::vector<registry::Device>& chain,
                                                const Settings& settings,
                                                const RecoveryObserver& observer) {
  const auto devices = std::make_shared<const std::vector<registry::Device>>(chain);
  // As of the start, or of the last recovery. A device that is lost to a suspend is not at fault.
  const auto asleep = std::make_shared<std::atomic<double>>(os::time_asleep().count());
  const auto heap = make_shared_heap();
  SUREFOOT_TRY(heap);
  const WorkerMemory memory = chain.size() == 1
                                  ? WorkerMemory{.buffers = *heap}
                                  : WorkerMemory{.pinned = std::make_shared<PinnedHeap>(*heap)};
  Chain candidates;
  candidates.reserve(chain.size());
  for (const registry::Device& device : chain) {
    const std::size_t number = candidates.size();
    const auto open = [devices, number, settings, memory] {
      return registry::open((*devices)[number], settings, memory);
    };
    const auto on_recovery = [=](const Error& cause, std::size_t successor,
                                 const std::string& where) {
      const double asleep_now = os::time_asleep().count();
      const bool slept = asleep_now - asleep->exchange(asleep_now) > 1;
      registry::record_incident((*devices)[number], cause, where, slept, settings);
      if (observer) observer({number, successor, cause});
    };
    const auto on_return = [=] {
      if (observer) observer({.successor = number, .is_return = true});
    };
    const auto on_loss = [=](const Error& cause) {
      registry::record_incident((*devices)[number], cause, "", false, settings);
    };
    candidates.push_back({device.info, open, on_recovery, on_return, number, on_loss});
    if (device.kind == registry::Kind::engine) {
      Settings scalar = settings;
      scalar.lanes = 1;
      candidates.back().open_scalar = [device, scalar, memory] {
        return registry::open(device, scalar, memory);
      };
    } else if (settings.verify != Verification::off) {
      candidates.back().verdicts = std::make_shared<registry::KernelVerdicts>(device, settings);
    }
  }
  return protect(std::move(candidates), settings);
}

}  // namespace surefoot
