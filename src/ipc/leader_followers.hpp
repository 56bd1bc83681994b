#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>

#include "support/clock.hpp"

namespace surefoot {

/// A worker's threads. One at a time leads: it serves the host until it finds a job, gives up the
/// lead, runs the job itself, and takes the lead again. So jobs that come one by one never pass
/// between threads. A follower steps in if several jobs are ready, or one runs for long.
class LeaderFollowers {
 public:
  struct Found {
    std::function<void()> job;  ///< Empty if there is none.
    bool has_more = false;
  };

  class Service {
   public:
    virtual ~Service() = default;
    /// Called by the leader alone. Returns with a job, at the deadline, or when interrupted.
    virtual Found lead(Deadline deadline) = 0;
    /// Safe from any thread.
    virtual void interrupt() = 0;
    /// Ends the process, because a job or `lead` has run out of memory.
    virtual void out_of_memory() = 0;
  };

  explicit LeaderFollowers(Service& service) : service_(service) {}

  /// Makes the calling thread the first leader. Others start when they are needed.
  [[noreturn]] void run() { live(true); }

 private:
  using Lock = std::unique_lock<std::mutex>;

  [[noreturn]] void live(bool leads);
  void lead(Lock& lock, bool lingers);
  void follow(Lock& lock);
  bool watch(Lock& lock);
  void call_follower();

  Service& service_;
  std::mutex mutex_;
  std::condition_variable called_;
  bool has_leader_ = true;
  bool wants_leader_ = false;  // There is work for one now.
  bool is_watched_ = false;    // A follower looks now and then for a job that runs for long.
  bool is_calling_ = false;    // A follower has been woken, and has not yet looked.
  unsigned followers_ = 0;
  unsigned running_ = 0;
  std::uint64_t started_ = 0;
};

}  // namespace surefoot
