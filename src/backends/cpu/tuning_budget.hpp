#pragma once

#include <algorithm>
#include <atomic>

#include "backends/cpu/background_jobs.hpp"

namespace surefoot::engine {

/// Keeps the compiling of rivals to a share of the processor time that kernels take, since on busy
/// cores it slows them. Safe from any thread, where a race only blurs the account.
class TuningBudget {
 public:
  void earn(double kernel_ns) { add(share * kernel_ns); }
  [[nodiscard]] bool has_credit() const { return credit_ns_.load(std::memory_order_relaxed) > 0; }

  void post(double cost_ns, BackgroundJobs::Job job) {
    add(-cost_ns);
    jobs_.post(std::move(job));
  }

 private:
  static constexpr double share = 0.1;
  static constexpr double head_start_ns = 100e6;
  static constexpr double most_ns = 500e6;

  void add(double ns) {
    credit_ns_.store(std::min(most_ns, credit_ns_.load(std::memory_order_relaxed) + ns),
                     std::memory_order_relaxed);
  }

  std::atomic<double> credit_ns_ = head_start_ns;
  BackgroundJobs jobs_{1};
};

}  // namespace surefoot::engine
