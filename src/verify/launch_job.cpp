#include "verify/launch_job.hpp"

#include "support/log.hpp"
#include "verify/judge/retrial.hpp"
#include "verify/reproducer.hpp"

namespace surefoot::verify {

using Outcome = registry::KernelVerdict::Outcome;

void report_unjudged(const Setup& setup, const std::string& kernel, const std::string& reason) {
  log(setup.settings.verify == Verification::thorough ? LogLevel::warn : LogLevel::info,
      "kernel {} was not judged, and stays on {}: {}", kernel, setup.device.name(), reason);
}

void LaunchJob::run(Session& engine) {
  const Deadline start = Clock::now();
  try {
    if (!capture_->is_abandoned()) judge(engine);
  } catch (const std::bad_alloc&) {
    engine.close();
    report_unjudged(setup_, verdict_.kernel, "the host ran out of memory");
  }
  duration_ = Clock::now() - start;
  has_ended_ = true;
  engine.end();
}

void LaunchJob::judge(Session& engine) {
  if (verdict_.outcome == Outcome::begun) {
    ++verdict_.tries;
    setup_.verdicts->record(subject_, verdict_);
  }
  // Twice that, if the result looks wrong, is still under the time after which a device is raced.
  const Seconds limit = setup_.settings.patience / (terms_.runs_all_groups ? 1 : 3);
  engine.begin(limit, [&] { return capture_->is_abandoned(); });
  Judge judge(*capture_, terms_, engine, [&, extra = limit](bool is_so) mutable {
    is_suspicious_ = is_so;
    if (is_so) engine.extend(std::exchange(extra, {}));
  });
  const Result<LaunchVerdict> verdict = judge.run();
  if (capture_->is_abandoned()) return;
  if (verdict) {
    if (verdict->kind == LaunchVerdict::wrong) return convict(judge, verdict->detail);
    return conclude(verdict->kind == LaunchVerdict::right ? Outcome::right : Outcome::not_judged,
                    verdict->detail);
  }
  const Error& error = verdict.error();
  has_engine_failed_ = true;
  if (error.fault == Fault::timeout) {
    return conclude(
        Outcome::not_judged,
        fmt::format("the CPU engine needs more than the {:.3g} s that SUREFOOT_PATIENCE allows",
                    limit.count()));
  }
  const std::string reason = "the CPU engine failed: " + error.message;
  // Its worker may have been killed, or short of memory, which says nothing of the kernel.
  error.fault == Fault::kernel ? conclude(Outcome::not_judged, reason)
                               : report_unjudged(setup_, verdict_.kernel, reason);
}

void LaunchJob::conclude(Outcome outcome, const std::string& detail) {
  outcome_ = outcome;
  if (outcome == Outcome::not_judged && verdict_.outcome == Outcome::begun)
    report_unjudged(setup_, verdict_.kernel, detail);
  if (outcome == Outcome::right && verdict_.outcome != outcome) {
    log(LogLevel::info, "kernel {} on {} agrees with the CPU engine", verdict_.kernel,
        setup_.device.name());
  }
  // A kernel that has been judged once is worth sampling, although some launches cannot be.
  if (outcome == verdict_.outcome ||
      (verdict_.outcome == Outcome::right && outcome == Outcome::not_judged))
    return;
  verdict_.outcome = outcome;
  verdict_.detail = detail;
  setup_.verdicts->record(subject_, verdict_);
}

void LaunchJob::convict(const Judge& judge, const std::string& detail) {
  is_suspicious_ = true;
  Session device(setup_.open_device);
  device.begin(setup_.settings.patience / 2, [&] { return capture_->is_abandoned(); });
  const Retrial retrial = try_again(*capture_, judge, device);
  device.close();
  if (capture_->is_abandoned()) return;
  finding_ = {fmt::format("launching {}: its result is wrong: {}{}", verdict_.kernel, detail,
                          retrial == Retrial::right ? ", though not when it was tried afresh" : ""),
              retrial == Retrial::right_if_unoptimised};
  if (retrial != Retrial::right) {
    conclude(finding_->is_curable ? Outcome::wrong_if_optimised : Outcome::wrong, detail);
  } else if (verdict_.outcome == Outcome::begun) {
    verdict_.tries = 0;  // This one was not cut short.
    setup_.verdicts->record(subject_, verdict_);
  }
  if (setup_.settings.reproducer.empty()) return;
  const auto folder = write_reproducer(setup_.settings.reproducer, *capture_, judge, setup_.device,
                                       finding_->message);
  if (folder) {
    log(LogLevel::warn, "{} has a reproducer, with the program's source and data", *folder);
  } else {
    log(LogLevel::warn, "no reproducer was written: {}", folder.error().message);
  }
}

}  // namespace surefoot::verify
