#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "devices/cache/kernel_verdicts.hpp"
#include "verify/check.hpp"
#include "verify/judge/judge.hpp"

namespace surefoot::verify {

/// What all checks of one device in a context work with.
struct Setup {
  DeviceInfo device;
  Session::Open open_device;
  Session::Open open_engine;
  Session::Open open_scalar_engine;
  std::shared_ptr<registry::KernelVerdicts> verdicts;
  Settings settings;
};

/// The part of a launch's check that runs in the background: it judges the launch, has the device
/// try again if that is wrong, and records the verdict.
class LaunchJob {
 public:
  /// `verdict` is what was known of this kernel and class of size.
  LaunchJob(const Setup& setup, std::shared_ptr<LaunchCapture> capture, Judge::Terms terms,
            std::string subject, registry::KernelVerdict verdict)
      : setup_(setup),
        capture_(std::move(capture)),
        terms_(std::move(terms)),
        subject_(std::move(subject)),
        verdict_(std::move(verdict)) {}

  /// Returns soon after the capture is abandoned.
  void run(Session& engine);

  /// These two are safe from any thread.
  [[nodiscard]] bool is_suspicious() const { return is_suspicious_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }

  /// These hold once it has ended.
  [[nodiscard]] const std::optional<Finding>& finding() const { return finding_; }
  [[nodiscard]] const registry::KernelVerdict& verdict() const { return verdict_; }
  /// Of this launch, whereas the verdict sums up all of its kind.
  [[nodiscard]] registry::KernelVerdict::Outcome outcome() const { return outcome_; }
  [[nodiscard]] bool has_engine_failed() const { return has_engine_failed_; }
  [[nodiscard]] Seconds duration() const { return duration_; }

 private:
  void judge(Session& engine);
  void convict(const Judge& judge, const std::string& detail);
  void conclude(registry::KernelVerdict::Outcome outcome, const std::string& detail);

  const Setup& setup_;
  std::shared_ptr<LaunchCapture> capture_;
  Judge::Terms terms_;
  std::string subject_;
  registry::KernelVerdict verdict_;
  std::optional<Finding> finding_;
  registry::KernelVerdict::Outcome outcome_{};
  bool has_engine_failed_ = false;
  Seconds duration_{};
  std::atomic<bool> is_suspicious_ = false;
  std::atomic<bool> has_ended_ = false;
};

/// A warning with `--verify`, and otherwise only for the log.
void report_unjudged(const Setup& setup, const std::string& kernel, const std::string& reason);

}  // namespace surefoot::verify
