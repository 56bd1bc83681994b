#include "runtime/open.hpp"

#include <atomic>
#include <mutex>

#include "devices/cache/incidents.hpp"
#include "ipc/pinned_heap.hpp"
#include "platform/host.hpp"
#include "runtime/protect.hpp"
#include "source/stand_in.hpp"

namespace surefoot {
namespace {

/// The device for which a context's programs were written.
struct FirstDevice {
  DeviceInfo info;
  std::mutex mutex;
  DriverMacros macros;
};

/// Learns the first device's macros from its builds, and has any other device build with them.
class AsFirstDevice final : public BackendDecorator {
 public:
  AsFirstDevice(std::unique_ptr<Backend> inner, std::shared_ptr<FirstDevice> first, bool is_first)
      : BackendDecorator(std::move(inner)), first_(std::move(first)), is_first_(is_first) {}

  void submit(const Command& command, const Submission& how) override {
    const auto* build = std::get_if<Build>(&command);
    if (build == nullptr || is_first_) return inner_->submit(command, how);
    const std::scoped_lock lock(first_->mutex);
    Build adapted = *build;
    adapted.source = as_written_for(first_->info, first_->macros, *build->source);
    inner_->submit(adapted, how);
  }
  Result<std::optional<Completion>> wait(Deadline deadline) override {
    auto completion = inner_->wait(deadline);
    if (is_first_ && completion && *completion && (*completion)->build) {
      const std::scoped_lock lock(first_->mutex);
      first_->macros.learn(*(*completion)->build);
    }
    return completion;
  }

 private:
  std::shared_ptr<FirstDevice> first_;
  bool is_first_;
};

}  // namespace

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
  const auto first = std::make_shared<FirstDevice>();
  first->info = chain.front().info;
  std::vector<Candidate> links;
  links.reserve(chain.size());
  for (const registry::Device& device : chain) {
    const std::size_t number = links.size();
    const auto open = [devices, first, number, settings,
                       memory]() -> Result<std::unique_ptr<Backend>> {
      auto backend = registry::open((*devices)[number], settings, memory);
      if (!backend || devices->size() == 1) return backend;
      return std::make_unique<AsFirstDevice>(*std::move(backend), first, number == 0);
    };
    const auto on_recovery = [=](const Error& cause, std::size_t successor) {
      const double asleep_now = os::time_asleep().count();
      const bool slept = asleep_now - asleep->exchange(asleep_now) > 1;
      const std::string destination = successor == number
                                          ? "the same device, with its driver restarted"
                                          : (*devices)[successor].info.name();
      registry::record_incident((*devices)[number], cause, destination, slept, settings);
      if (observer) observer({number, successor, cause});
    };
    links.push_back({device.info, open, on_recovery, number});
  }
  return protect(std::move(links), settings);
}

}  // namespace surefoot
