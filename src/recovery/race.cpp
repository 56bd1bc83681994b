#include "recovery/race.hpp"

#include <CL/cl.h>

#include "platform/machine.hpp"
#include "support/log.hpp"

namespace surefoot {
namespace {

constexpr std::size_t racer_window = 256;

bool has_room(const DeviceInfo& device, const Journal& journal) {
  return journal.live_bytes() <= device.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
}

bool is_transfer(const Command& command) {
  return std::holds_alternative<Write>(command) || std::holds_alternative<Read>(command);
}

/// Where a racer's work ends. It leaves out Reads, which would touch the caller's memory, so it
/// cannot go past a Write that may depend on one.
Sequence goal_of_race(const Journal& journal, Sequence fed) {
  Sequence goal = journal.unreported();
  bool has_read = false;
  for (Sequence next = goal; next < std::max(fed, journal.unreported() + 1); ++next) {
    const Command& command = journal[next].command;
    if (has_read && std::holds_alternative<Write>(command)) break;
    has_read = has_read || std::holds_alternative<Read>(command);
    if (!is_transfer(command)) goal = next + 1;
  }
  return goal;
}

}  // namespace

Result<std::unique_ptr<Replica>> start_replica(const std::vector<Candidate>& chain,
                                               std::size_t from, const Journal& journal) {
  for (std::size_t link = from;; ++link) {
    const bool is_last = link + 1 >= chain.size();
    if (!is_last && !has_room(chain[link].device, journal)) continue;
    auto backend = chain[link].open();
    if (backend) return std::make_unique<Replica>(journal, link, *std::move(backend));
    if (is_last) return backend.error().during("starting {}", chain[link].device.name());
  }
}

Race::Race(const std::vector<Candidate>& chain, const Replica& stuck, const Journal& journal,
           Seconds patience)
    : chain_(chain),
      journal_(journal),
      patience_(patience),
      goal_(goal_of_race(journal, stuck.next())),
      next_link_(stuck.link() + 1) {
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
  racers_.push_back({*std::move(racer)});
}

std::unique_ptr<Replica> Race::run(Deadline deadline, Seconds elapsed) {
  for (auto racer = racers_.begin(); racer != racers_.end(); ++racer) {
    const bool is_newest = racer + 1 == racers_.end();
    const std::size_t link = racer->replica->link();
    racer->replica->stalled += elapsed;
    const auto won = run_racer(*racer, is_newest ? deadline : no_waiting);
    if (won && !*won) {
      // Two GPUs may share a hung driver. Trying every other one would only tie them all up.
      if (!is_newest || racer->replica->stalled < patience_ || next_link_ >= chain_.size())
        continue;
      enter(chain_.size() - 1);
      break;
    }
    auto winner = won ? promote(*racer) : won.error();
    if (winner) return *std::move(winner);
    log(LogLevel::info, "{} has left the race while {}", chain_[link].device.name(),
        winner.error().message);
    racers_.erase(racer);
    enter(next_link_);
    break;
  }
  return nullptr;
}

Result<bool> Race::run_racer(Racer& racer, Deadline deadline) {
  Replica& replica = *racer.replica;
  for (;; deadline = no_waiting) {
    while (replica.next() < goal_ && replica.in_flight() < racer_window && replica.prepare_next()) {
      const bool is_callers_read = replica.next() >= journal_.unreported() &&
                                   std::holds_alternative<Read>(journal_[replica.next()].command);
      is_callers_read ? replica.skip_next() : replica.feed_next();
    }
    if (replica.next() == goal_ && replica.in_flight() == 0) return true;
    auto step = replica.wait(deadline);
    SUREFOOT_TRY(step);
    if (!*step) return false;
    replica.stalled = {};
    if ((*step)->purpose != Replica::Purpose::entry) continue;
    if (const auto& build = (*step)->completion.build; build && build->status != CL_SUCCESS) {
      return Error{Fault::device, build->status, "building a program"};
    }
    racer.unreported.push_back(std::move(**step));
  }
}

/// The winner goes on from where it is, unless it has run past something that had to be done on
/// the way: a Read, or keeping data for the journal. Its device then starts over.
Result<std::unique_ptr<Replica>> Race::promote(Racer& winner) {
  const std::size_t link = winner.replica->link();
  const bool keeps_journal = link + 1 < chain_.size();
  for (Sequence raced = journal_.unreported(); raced < goal_; ++raced) {
    const JournalEntry& entry = journal_[raced];
    const bool has_data =
        is_transfer(entry.command) || (entry.program && entry.program->traits.prints.has_any());
    if (std::holds_alternative<Read>(entry.command) || (keeps_journal && has_data)) {
      winner.replica.reset();
      return start_replica(chain_, link, journal_);
    }
  }
  winner.replica->put_back(std::move(winner.unreported));
  return std::move(winner.replica);
}

}  // namespace surefoot
