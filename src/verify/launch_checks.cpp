#include "verify/launch_checks.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "hal/program_facts.hpp"
#include "support/log.hpp"

namespace surefoot::verify {
namespace {

using registry::KernelVerdict;

/// A check that so many processes have ended before is too long for the program.
constexpr std::uint32_t most_tries = 3;
/// Whether a launch can be judged may depend on its data, so a kernel gets so many in a row.
constexpr std::uint32_t most_unjudged = 3;
/// What captures may hold while they wait their turn, if they are only further samples.
constexpr std::uint64_t most_waiting_bytes = std::uint64_t{96} << 20;
/// Larger state is not downloaded over and over, even in a first run.
constexpr std::uint64_t largest_frequent_capture = std::uint64_t{32} << 20;
/// Scalar code compiles several times as fast, which for a small grid is most of the time.
constexpr std::uint64_t most_scalar_items = 65536;
/// An engine's start, and a build from its cache.
constexpr Seconds cost_of_starting{0.03};

Seconds cost_of_capturing(const LaunchCapture& capture) {
  return Seconds(30e-6 * static_cast<double>(capture.ranges.size()) +
                 static_cast<double>(capture.bytes()) / 3e9);
}

std::uint32_t class_of(const Grid& grid) {
  return size_class_of(grid.global[0] * grid.global[1] * grid.global[2]);
}

}  // namespace

class LaunchChecks::Comparison final : public Check,
                                       public std::enable_shared_from_this<Comparison> {
 public:
  Comparison(StreamPoint since, const LaunchChecks& owner, std::shared_ptr<Series> series,
             std::shared_ptr<LaunchCapture> capture, std::shared_ptr<LaunchJob> job, bool is_first)
      : Check(since),
        owner_(owner),
        budget_(owner.budget_),
        series_(std::move(series)),
        capture_(std::move(capture)),
        job_(std::move(job)),
        is_first_(is_first),
        bytes_(capture_->bytes()) {}

  void capture_inputs(CheckedStream& stream, const Submission& how) {
    for (const CapturedRange& range : capture_->ranges) {
      stream.submit_for(shared_from_this(),
                        Read{range.buffer, {range.offset}, {range.size}, range.before}, how);
      ++inputs_left_;
      if (range.may_change) spoiled_.push_back(range.buffer);
    }
    outputs_left_ = spoiled_.size();
  }

  void capture_outputs(CheckedStream& stream, const Submission& how) {
    for (const CapturedRange& range : capture_->ranges) {
      if (!range.may_change) continue;
      stream.submit_for(shared_from_this(),
                        Read{range.buffer, {range.offset}, {range.size}, range.after}, how);
    }
  }

  /// Whether a command works on what the launch may have written. If so, so is what it writes.
  bool spreads_to(const std::vector<Access>& accesses) {
    const auto is_spoiled = [&](const Access& access) {
      return access.mode != AccessMode::lifetime &&
             std::ranges::count(spoiled_, access.buffer) != 0;
    };
    if (std::ranges::none_of(accesses, is_spoiled)) return false;
    for (const Access& access : accesses) {
      if (access.writes() && !is_spoiled(access)) spoiled_.push_back(access.buffer);
    }
    return true;
  }

  void take(const Completion& completion) override {
    if (completion.error) return abandon();
    if (has_ended()) return;
    if (inputs_left_ != 0) {
      if (--inputs_left_ == 0) capture_->advance_to(LaunchCapture::Stage::inputs);
    } else if (--outputs_left_ == 0) {
      capture_->advance_to(LaunchCapture::Stage::everything);
    }
  }

  void note_refusal() override { abandon(); }

  void poll() override {
    if (!job_->has_ended()) return;
    const bool is_right = job_->outcome() == KernelVerdict::Outcome::right;
    if (is_first_ || is_right) series_->verdict = job_->verdict();
    if (!is_right) keep_earlier(series_->first_unvouched, since());
    series_->unjudged = is_right                    ? 0
                        : job_->has_engine_failed() ? most_unjudged
                                                    : series_->unjudged + 1;
    if (!is_first_) series_->expected = job_->duration();
    if (!is_first_ && !budget_.is_wary())
      budget_.pay_for_sample(Budget::launch, job_->duration() / 4);
    std::optional<Finding> finding = job_->finding();
    if (finding) {
      // A device that is right when tried afresh has gone bad, and for any kernel.
      const bool is_this_kernels = job_->verdict().is_fault();
      finding->first_alike =
          owner_.first_unvouched(is_this_kernels ? &series_->verdict.kernel : nullptr);
    }
    close(std::move(finding));
  }

  bool holds(Seconds time) override {
    const bool may_wait = budget_.pay_for_waiting(time, is_first_) && budget_.is_wary();
    return may_wait || job_->is_suspicious();
  }

  void abandon() {
    if (has_ended()) return;
    capture_->advance_to(LaunchCapture::Stage::never);
    keep_earlier(series_->first_unvouched, since());
    close({});
  }

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

 private:
  void close(std::optional<Finding> finding) {
    if (is_first_) series_->is_being_checked = false;
    end(std::move(finding));
    capture_.reset();
    job_.reset();
  }

  const LaunchChecks& owner_;
  Budget& budget_;
  std::shared_ptr<Series> series_;
  std::shared_ptr<LaunchCapture> capture_;
  std::shared_ptr<LaunchJob> job_;
  bool is_first_;
  std::uint64_t bytes_;
  std::size_t inputs_left_ = 0;
  std::size_t outputs_left_ = 0;
  std::vector<BufferId> spoiled_;
};

LaunchChecks::TrackedProgram LaunchChecks::recall(
    const std::shared_ptr<const ProgramSource>& source) const {
  TrackedProgram program{source, setup_.verdicts->subject_for(*source)};
  // Whoever wants a reproducer must meet the fault again.
  if (!setup_.settings.reproducer.empty() && !setup_.verdicts->has_recorded_fault(program.subject))
    return program;
  for (KernelVerdict& verdict : setup_.verdicts->of(program.subject)) {
    if (verdict.outcome == KernelVerdict::Outcome::wrong_if_optimised &&
        !source->stand_in.unoptimised) {
      log(LogLevel::info,
          "{} gets kernel {} wrong if it optimises, so its program is built without",
          setup_.device.name(), verdict.kernel);
      auto unoptimised = std::make_shared<ProgramSource>(*source);
      unoptimised->stand_in.unoptimised = true;
      return recall(unoptimised);
    }
    TrackedKernel& kernel = program.kernels[verdict.kernel];
    if (verdict.is_fault()) kernel.known_fault = verdict.detail;
    if (budget_.is_unlimited()) continue;
    kernel.series.push_back(std::make_shared<Series>(
        Series{.verdict = std::move(verdict), .expected = cost_of_starting}));
  }
  return program;
}

Build LaunchChecks::add_program(const Build& build) {
  if (build.source->goal == BuildGoal::compile) return build;
  const TrackedProgram& program = programs_[build.program] = recall(build.source);
  return {build.program, program.source, build.instrument};
}

Result<void> LaunchChecks::precede(const Launch& launch, const Submission& how) {
  const auto program = programs_.find(launch.program);
  if (program == programs_.end() || std::ranges::count(launch.grid.global, 0) != 0) return {};
  TrackedKernel& kernel = program->second.kernels[launch.kernel];
  if (!kernel.known_fault.empty()) {
    return make_error(Fault::wrong_result, CL_INVALID_PROGRAM_EXECUTABLE,
                      "launching {}: its result was wrong in an earlier run: {}", launch.kernel,
                      kernel.known_fault);
  }
  const std::uint32_t size_class = class_of(launch.grid);
  auto series = std::ranges::find_if(
      kernel.series, [&](const auto& one) { return one->verdict.size_class == size_class; });
  if (series == kernel.series.end()) {
    series =
        kernel.series.insert(series, std::make_shared<Series>(Series{{launch.kernel, size_class}}));
  }
  if (!(*series)->first_unvouched) (*series)->first_unvouched = stream_.next(how);
  if ((*series)->cadence.is_due()) begin_check(program->second, *series, launch, how);
  return {};
}

bool LaunchChecks::afford(const Series& series, const LaunchCapture& capture, bool is_first) {
  if (is_first) return budget_.afford_first(cost_of_capturing(capture));
  std::uint64_t waiting = 0;
  for (const auto& check : open_) waiting += check->has_ended() ? 0 : check->bytes();
  // Only some of the engine's time is lost to the program.
  const Seconds cost = cost_of_capturing(capture) + series.expected / (budget_.is_wary() ? 8 : 1);
  if (waiting != 0 && waiting + capture.bytes() > most_waiting_bytes) return false;
  return capture.bytes() > largest_frequent_capture
             ? budget_.afford_from_trickle(Budget::launch, cost)
             : budget_.afford_sample(Budget::launch, cost);
}

void LaunchChecks::begin_check(const TrackedProgram& program, const std::shared_ptr<Series>& series,
                               const Launch& launch, const Submission& how) {
  const KernelVerdict& verdict = series->verdict;
  const bool is_unknown = verdict.outcome == KernelVerdict::Outcome::begun;
  const bool is_first = is_unknown && !series->is_being_checked;
  if (series->unjudged >= most_unjudged || (is_unknown && verdict.tries >= most_tries)) return;
  const auto give_up = [&](const std::string& reason) {
    series->unjudged = most_unjudged;
    report_unjudged(setup_, launch.kernel, reason);
  };
  if (setup_.device.get<cl_uint>(CL_DEVICE_ADDRESS_BITS) != 8 * sizeof(std::size_t)) {
    return give_up("size_t has another width on the device");
  }
  auto capture = std::make_shared<LaunchCapture>(program.source, launch, how.facts);
  for (CapturedRange& range : capture->ranges) range.may_be_unset = unset_.contains(range.buffer);
  if (std::ranges::none_of(capture->ranges, &CapturedRange::may_change) ||
      !afford(*series, *capture, is_first))
    return;
  if (const auto allocated = capture->allocate(); !allocated)
    return give_up(allocated.error().message);

  const Settings& settings = setup_.settings;
  const bool is_scalar =
      !budget_.is_unlimited() && verdict.size_class <= size_class_of(most_scalar_items);
  KernelVerdict known = verdict;
  // The first check of this series will speak for it.
  if (is_unknown && !is_first) known.outcome = KernelVerdict::Outcome::right;
  const auto job = std::make_shared<LaunchJob>(
      setup_, capture,
      Judge::Terms{setup_.device,
                   macros_,
                   {settings.float_tolerance, settings.double_tolerance},
                   budget_.is_unlimited(),
                   series->cadence.count(),
                   is_scalar},
      program.subject, std::move(known));
  const auto run = [job, is_scalar](Session& engine, Session& scalar_engine) {
    job->run(is_scalar ? scalar_engine : engine);
  };
  if (!pool_.add(run, is_first)) return give_up("no thread starts");
  series->is_being_checked |= is_first;
  if (is_first) budget_.become_wary();
  next_ = std::make_shared<Comparison>(*std::exchange(series->first_unvouched, std::nullopt), *this,
                                       series, std::move(capture), job, is_first);
  next_->followed = stream_.next(how).serial;
  stream_.open(next_);
  next_->capture_inputs(stream_, how);
}

void LaunchChecks::follow(const Command& command, const Submission& how) {
  if (!open_.empty()) std::erase_if(open_, [](const auto& check) { return check->has_ended(); });
  if (!open_.empty()) accesses(command, how.facts, accesses_);
  const bool is_launch = std::holds_alternative<Launch>(command);
  const bool shows_data =
      is_launch ? how.may_print
                : std::holds_alternative<Read>(command) && how.audience != Audience::nobody;
  for (const auto& check : open_) {
    if (check->spreads_to(accesses_) && shows_data) stream_.hold_last(check, is_launch);
  }
  if (!next_) return;
  stream_.hold_last(next_, !budget_.is_unlimited());
  next_->capture_outputs(stream_, how);
  open_.push_back(std::move(next_));
}

void LaunchChecks::release_program(ProgramId program) {
  const auto released = programs_.extract(program);
  if (!released) return;
  for (const auto& [name, kernel] : released.mapped().kernels) {
    for (const auto& series : kernel.series)
      keep_earlier(first_of_released_, series->first_unvouched);
  }
}

std::optional<StreamPoint> LaunchChecks::first_unvouched(const std::string* of_kernel) const {
  std::optional<StreamPoint> first = of_kernel == nullptr ? first_of_released_ : std::nullopt;
  for (const auto& [id, program] : programs_) {
    for (const auto& [name, kernel] : program.kernels) {
      if (of_kernel != nullptr && name != *of_kernel) continue;
      for (const auto& series : kernel.series) keep_earlier(first, series->first_unvouched);
    }
  }
  return first;
}

void LaunchChecks::abandon() {
  for (const auto& check : open_) check->abandon();
}

}  // namespace surefoot::verify
