#include "ipc/leader_followers.hpp"

#include <cstdlib>
#include <system_error>
#include <utility>

#include "platform/threads.hpp"

namespace surefoot {
namespace {

/// The longest that a new command goes unread behind a running job.
constexpr std::chrono::milliseconds watch_period{2};
/// The watch ends after this many periods without a job.
constexpr unsigned most_quiet_periods = 5;
/// A leader that starts this many jobs in a period keeps up, and help would only slow it.
constexpr std::uint64_t jobs_of_a_brisk_leader = 200;

}  // namespace

void LeaderFollowers::live(bool leads) {
  try {
    Lock lock(mutex_);
    if (leads) lead(lock, false);
    while (true) {
      follow(lock);
      lead(lock, wants_leader_);
    }
  } catch (const std::bad_alloc&) {
    service_.out_of_memory();
  }
  std::abort();
}

/// Returns when this thread is not needed, and counts it as a follower. Beside running jobs it
/// waits for the host only if it `lingers`, since it would be in the way when they end.
void LeaderFollowers::lead(Lock& lock, bool lingers) {
  while (true) {
    has_leader_ = true;
    wants_leader_ = false;
    Deadline deadline = no_deadline;
    if (running_ != 0) deadline = lingers ? Clock::now() + watch_period : no_waiting;
    lock.unlock();
    const Found found = service_.lead(deadline);
    lock.lock();
    if (!found.job && (wants_leader_ || running_ == 0)) continue;
    has_leader_ = false;
    if (!found.job) break;

    ++running_;
    ++started_;
    wants_leader_ |= found.has_more;
    if (wants_leader_ || !is_watched_) call_follower();
    lock.unlock();
    found.job();
    lock.lock();
    --running_;
    lingers = true;
    if (has_leader_) {
      wants_leader_ = true;
      service_.interrupt();
      break;
    }
  }
  ++followers_;
}

/// Returns when this thread is to lead.
void LeaderFollowers::follow(Lock& lock) {
  for (is_calling_ = false; has_leader_ || !wants_leader_; is_calling_ = false) {
    if (!is_watched_ && watch(lock)) break;
    called_.wait(lock);
  }
  --followers_;
}

/// Returns true if this thread is to lead, and false once the worker has gone quiet.
bool LeaderFollowers::watch(Lock& lock) {
  is_watched_ = true;
  unsigned quiet = 0;
  while (quiet < most_quiet_periods) {
    const std::uint64_t before = started_;
    called_.wait_for(lock, watch_period);
    is_calling_ = false;
    if (!has_leader_ && (wants_leader_ || started_ - before < jobs_of_a_brisk_leader)) break;
    quiet = running_ == 0 && started_ == before ? quiet + 1 : 0;
  }
  is_watched_ = false;
  return quiet < most_quiet_periods;
}

void LeaderFollowers::call_follower() {
  if (std::exchange(is_calling_, true)) return;
  if (followers_ != 0) return called_.notify_one();
  try {
    os::start_thread("surefoot-queue", [this] { live(false); }).detach();
    ++followers_;
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // The jobs then take turns on the threads that there are.
  }
}

}  // namespace surefoot
