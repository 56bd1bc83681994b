#include "verify/verifier.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "platform/threads.hpp"
#include "support/log.hpp"

namespace surefoot::verify {

Verifier::PendingCheck::PendingCheck(LaunchCapture prepared)
    : capture(std::make_shared<LaunchCapture>(std::move(prepared))),
      cancelled(std::make_shared<std::atomic<bool>>(false)) {}

Verifier::Verifier(std::unique_ptr<Backend> inner, Candidate engine, const Settings& settings)
    : inner_(std::move(inner)),
      engine_(std::move(engine)),
      tolerances_{settings.float_tolerance, settings.double_tolerance},
      patience_(settings.patience) {}

void Verifier::submit(const Command& command, const Submission& how) {
  if (failure_) return;
  if (check_) {
    held_.emplace_back(command, how).second.facts = nullptr;
  } else {
    forward(command, how);
  }
}

void Verifier::abandon() {
  check_.reset();
  inner_->abandon();
}

void Verifier::send(const Command& command, const Submission& how, Purpose purpose) {
  in_flight_.push_back(purpose);
  inner_->submit(command, how);
}

void Verifier::forward(const Command& command, const Submission& how) {
  if (const auto* build = std::get_if<Build>(&command)) programs_[build->program] = {build->source};
  if (const auto* release = std::get_if<ReleaseProgram>(&command))
    programs_.erase(release->program);
  if (const auto* launch = std::get_if<Launch>(&command)) prepare_check(*launch);
  if (!check_) return send(command, how, Purpose::command);

  const std::vector<CapturedRange>& ranges = check_->capture->ranges;
  for (const auto& [buffer, offset, size, before, after] : ranges) {
    send(Read{buffer, {offset}, {size}, before, {}}, {}, Purpose::capture);
  }
  send(command, how, Purpose::checked_launch);
  for (const auto& [buffer, offset, size, before, after] : ranges) {
    send(Read{buffer, {offset}, {size}, after, {}}, {}, Purpose::capture);
  }
}

void Verifier::prepare_check(const Launch& launch) {
  const auto program = programs_.find(launch.program);
  if (program == programs_.end() || std::ranges::count(launch.grid.global, 0) != 0 ||
      !program->second.launched.insert(launch.kernel).second) {
    return;
  }
  auto capture = LaunchCapture::prepare(program->second.source, launch);
  if (!capture) return report(launch.kernel, {CheckResult::not_judged, capture.error().message});
  if (!capture->ranges.empty()) check_.emplace(*std::move(capture));
}

Result<std::optional<Completion>> Verifier::wait(Deadline deadline) {
  if (failure_) return *failure_;
  while (!in_flight_.empty()) {
    auto completion = inner_->wait(deadline);
    if (!completion) return fail(completion.error());
    if (!*completion) return std::nullopt;
    const Purpose purpose = in_flight_.front();
    in_flight_.pop_front();
    if ((*completion)->build) macros_.learn(*(*completion)->build);
    if (purpose == Purpose::command) return completion;
    if (purpose == Purpose::checked_launch) check_->completion = std::move(**completion);
    if (in_flight_.empty()) start_check();
  }
  if (!check_) return std::nullopt;
  const auto result = await_result(deadline);
  if (!result) return std::nullopt;
  return end_check(*result);
}

void Verifier::start_check() {
  const auto promise = std::make_shared<std::promise<CheckResult>>();
  check_->result = promise->get_future();
  check_->clock.lap();
  try {
    os::start_thread("surefoot-verify", [promise, capture = check_->capture,
                                         checked = CheckedDevice{device(), macros_},
                                         engine = engine_, tolerances = tolerances_,
                                         cancelled = check_->cancelled] {
      promise->set_value(check_launch(*capture, checked, engine, tolerances, *cancelled));
    }).detach();
  } catch (const std::system_error& error) {
    promise->set_value(
        {CheckResult::not_judged, fmt::format("no thread starts: {}", error.what())});
  }
}

std::optional<CheckResult> Verifier::await_result(Deadline deadline) {
  PendingCheck& check = *check_;
  while (check.result.wait_until(check.clock.next_look(deadline)) != std::future_status::ready) {
    check.spent += check.clock.lap();
    if (check.spent >= patience_) {
      return CheckResult{
          CheckResult::not_judged,
          fmt::format("the CPU engine needs more than the {} s that SUREFOOT_PATIENCE allows",
                      patience_.count())};
    }
    if (check.clock.has_passed(deadline)) return std::nullopt;
  }
  return check.result.get();
}

Result<std::optional<Completion>> Verifier::end_check(const CheckResult& result) {
  const std::string& kernel = check_->capture->launch.kernel;
  if (result.kind == CheckResult::wrong) {
    return fail(make_error(Fault::wrong_result, CL_OUT_OF_RESOURCES,
                           "launching {}: its result is wrong: {}", kernel, result.detail));
  }
  report(kernel, result);
  Completion completion = std::move(check_->completion);
  check_.reset();
  for (; !check_ && !held_.empty(); held_.pop_front()) {
    forward(held_.front().first, held_.front().second);
  }
  return completion;
}

void Verifier::report(const std::string& kernel, const CheckResult& result) const {
  if (result.kind == CheckResult::agrees) {
    log(LogLevel::info, "kernel {} on {} agrees with the CPU engine", kernel, device().name());
  } else {
    log(LogLevel::warn, "kernel {} was not judged, and stays on {}: {}", kernel, device().name(),
        result.detail);
  }
}

Error Verifier::fail(Error error) {
  check_.reset();
  held_.clear();
  return failure_.emplace(std::move(error));
}

}  // namespace surefoot::verify
