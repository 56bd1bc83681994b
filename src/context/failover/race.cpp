#include "context/failover/race.hpp"

#include <CL/cl.h>

#include "base/log.hpp"
#include "base/os/machine.hpp"

namespace surefoot {
namespace {

constexpr std::size_t racer_window = 256;

bool has_room(const DeviceInfo& device, const Journal& journal) {
  return journal.live_bytes() <= device.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
}

bool is_transfer(const Command& command) {
  return std::holds_alternative<Write>(command) || std::holds_alternative<Read>(command);
}

}  // namespace

Result<std::unique_ptr<Replica>> start_replica(const std::vector<Link>& chain, std::size_t from,
                                               const Journal& journal) {
  for (std::size_t link = from;; ++link) {
    const bool is_last = link + 1 >= chain.size();
    if (!is_last && !has_room(chain[link].device, journal)) continue;
    auto backend = chain[link].open();
    if (backend) return std::make_unique<Replica>(journal, link, *std::move(backend));
    if (is_last) return backend.error().during("starting {}", chain[link].device.name());
  }
}

Race::Race(const std::vector<Link>& chain, std::size_t stuck_link, const Journal& journal,
           Seconds patience)
    : chain_(chain), journal_(journal), patience_(patience), next_link_(stuck_link + 1) {
  enter(next_link_);
}

void Race::enter(std::size_t from) {
  next_link_ = chain_.size();
  if (from >= chain_.size()) return;
  // Even a GPU may take its memory from the host's.
  constexpr std::uint64_t for_the_worker = std::uint64_t{256} << 20;
  if (journal_.live_bytes() + for_the_worker > os::available_memory() / 4 * 3) {
    log(LogLevel::info, "a command is slow, but memory is too short to try it on another device");
    return;
  }
  auto racer = start_replica(chain_, from, journal_);
  if (!racer) return;
  next_link_ = (*racer)->link() + 1;
  log(LogLevel::info, "{} is slow, so {} tries it too",
      describe(journal_[journal_.unreported()].command), chain_[(*racer)->link()].device.name());
  racers_.push_back(*std::move(racer));
}

std::optional<Race::Winner> Race::run(Deadline deadline, Seconds elapsed) {
  for (std::size_t index = 0; index < racers_.size(); ++index) {
    Replica& racer = *racers_[index];
    const bool is_newest = index + 1 == racers_.size();
    racer.stalled += elapsed;
    std::optional<Replica::Step> step;
    const auto won = run_racer(racer, is_newest ? deadline : no_waiting, step);
    if (won && *won) return Winner{std::move(racers_[index]), std::move(step)};
    if (!won) {
      log(LogLevel::info, "{} has left the race while {}", chain_[racer.link()].device.name(),
          won.error().message);
      racers_.erase(racers_.begin() + static_cast<std::ptrdiff_t>(index));
      enter(next_link_);
      break;
    }
    // Two GPUs may share a hung driver. Trying every other one would only tie them all up.
    if (is_newest && racer.stalled >= patience_ && next_link_ < chain_.size()) {
      enter(chain_.size() - 1);
      break;
    }
  }
  return std::nullopt;
}

Result<bool> Race::run_racer(Replica& racer, Deadline deadline,
                             std::optional<Replica::Step>& step) {
  const Sequence stuck = journal_.unreported();
  const Sequence goal = is_transfer(journal_[stuck].command) ? stuck : stuck + 1;
  while (racer.next() < goal && racer.in_flight() < racer_window && racer.prepare_next()) {
    racer.feed_next();
  }
  if (racer.next() == goal && racer.in_flight() == 0) return true;
  for (;; deadline = no_waiting) {
    auto next = racer.wait(deadline);
    SUREFOOT_TRY(next);
    if (!*next) return false;
    racer.stalled = {};
    if ((*next)->purpose != Replica::Purpose::entry) continue;
    if (const auto& build = (*next)->completion.build; build && build->status != CL_SUCCESS) {
      return Error{Fault::device, build->status, "building a program"};
    }
    step = *std::move(next);
    return true;
  }
}

}  // namespace surefoot
