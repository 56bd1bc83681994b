#include "verify/judge/judge.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "hal/pixels.hpp"
#include "source/build_options.hpp"
#include "source/half_use.hpp"
#include "support/log.hpp"

namespace surefoot::verify {
namespace {

// The engine's time for a sample; for the whole grid instead; and for that if atomics leave a
// sample nothing to show.
constexpr Seconds time_for_sample{0.02};
constexpr Seconds time_for_whole{0.06};
constexpr Seconds time_for_sums{0.4};

bool has_option(const ProgramSource& source, std::initializer_list<std::string_view> parts) {
  std::string options = source.link_options;
  for (const SourceUnit& unit : source.units) options += " " + unit.options;
  return std::ranges::any_of(split_options(options), [&](const std::string& word) {
    const bool is_switch =
        word.starts_with('-') && !word.starts_with("-D") && !word.starts_with("-I");
    return is_switch && std::ranges::any_of(parts, [&](std::string_view part) {
             return word.find(part) != std::string::npos;
           });
  });
}

/// So that perturbed runs can show what flushing them changes.
ProgramSource keeping_denormals(ProgramSource source) {
  constexpr std::string_view flushing = "-cl-denorms-are-zero";
  const auto keep_denormals = [&](std::string& options) {
    if (const auto at = options.find(flushing); at != std::string::npos) {
      options.erase(at, flushing.size());
    }
  };
  keep_denormals(source.link_options);
  for (SourceUnit& unit : source.units) keep_denormals(unit.options);
  return source;
}

/// As much of a parameter's type as tells how closely two devices should agree.
ElementType element_named(std::string_view name) {
  const std::uint8_t width = name.ends_with('3') ? 3 : 1;
  if (name.starts_with("float")) return {ElementType::real, sizeof(float), width};
  if (name.starts_with("double")) return {ElementType::real, sizeof(double), width};
  return {name.empty() ? ElementType::none : ElementType::unsigned_integer};
}

}  // namespace

Judge::Judge(const LaunchCapture& capture, const Terms& terms, Session& engine,
             std::function<void(bool)> on_suspicion)
    : capture_(capture),
      terms_(terms),
      engine_(engine),
      on_suspicion_(std::move(on_suspicion)),
      source_(keeping_denormals(*as_written_for(terms.device, terms.macros, *capture.source))) {}

Result<LaunchVerdict> Judge::run() {
  if (capture_.reachable) {
    // The engine's copies lie at other addresses.
    const auto facts = engine_.facts_of(source_, capture_.launch.kernel);
    SUREFOOT_TRY(facts);
    if (capture_.reachable->is_declared || !*facts || (*facts)->follows_pointers ||
        (*facts)->stores_pointers) {
      return LaunchVerdict{LaunchVerdict::not_judged,
                           "it keeps or follows pointers into shared virtual memory"};
    }
  }
  SUREFOOT_TRY(run_reference());
  const auto is_accounted_for = reference_->account_for_device(time_for_proof);
  SUREFOOT_TRY(is_accounted_for);
  if (!*is_accounted_for) {
    first_explained_ = "the device changed far more than the groups that the engine had time for";
  }
  find_mismatches([&](std::size_t index) {
    return ArgumentTaint{element_named(kernel_.parameters.at(index).element_type)};
  });
  if (!mismatches_.empty()) SUREFOOT_TRY(consult_facts());
  if (!mismatches_.empty()) {
    SUREFOOT_TRY(analyse());
    SUREFOOT_TRY(seek_explanations());
  }
  if (!mismatches_.empty()) return LaunchVerdict{LaunchVerdict::wrong, describe(fault())};
  return first_explained_ ? LaunchVerdict{LaunchVerdict::not_judged, *first_explained_}
                          : LaunchVerdict{};
}

Result<void> Judge::run_reference() {
  const Error abandoned{Fault::internal, CL_OUT_OF_RESOURCES, "it was cancelled"};
  const auto program = engine_.build(source_);
  SUREFOOT_TRY(program);
  const auto& kernels = program->report->kernels;
  const auto kernel = std::ranges::find(kernels, capture_.launch.kernel, &KernelInfo::name);
  if (kernel == kernels.end() || kernel->parameters.size() != capture_.launch.arguments.size()) {
    return Error{Fault::kernel, CL_BUILD_PROGRAM_FAILURE, "the kernel does not build there"};
  }
  kernel_ = *kernel;
  if (!capture_.await(LaunchCapture::Stage::inputs)) return abandoned;
  reference_.emplace(capture_, engine_, program->id, kernel_, terms_.seed);
  SUREFOOT_TRY(reference_->sample(time_for_sample));
  SUREFOOT_TRY(
      reference_->complete_within(terms_.runs_all_groups ? Seconds::max() : time_for_whole));
  if (!capture_.await(LaunchCapture::Stage::everything)) return abandoned;
  return {};
}

void Judge::find_mismatches(const std::function<ArgumentTaint(std::size_t)>& facts_of) {
  mismatches_.clear();
  const std::vector<Argument>& arguments = capture_.launch.arguments;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const auto memory = memory_of(arguments[index]);
    if (!memory) continue;
    const CapturedRange& range = capture_.ranges[capture_.range_index(*memory)];
    if (!range.may_change) continue;
    ArgumentTaint facts = facts_of(index);
    Tolerances tolerances = terms_.tolerances;
    if (const auto* image = std::get_if<ImageArgument>(&arguments[index])) {
      facts.element = element_of(image->shape.format);
      tolerances.of_integers = holds_floats(image->shape.format) ? 1 : 0;
    } else if (facts.element.kind == ElementType::signed_integer && facts.element.size == 2) {
      tolerances.shorts_may_be_halves = may_make_halves(*capture_.source);
    }
    Mismatch mismatch{index,
                      *memory,
                      facts,
                      {capture_.part_of(range.before.get(), *memory),
                       reference_->outcome(ReferenceRun::plain, *memory), facts.element, tolerances,
                       !reference_->is_whole() || range.may_be_unset}};
    mismatch.outliers = mismatch.comparison.outliers_in(on_device(*memory));
    mismatch.was_gross = mismatch.outliers.gross != 0 &&
                         64 * mismatch.outliers.gross > mismatch.comparison.changed();
    if (mismatch.outliers.count != 0) mismatches_.push_back(std::move(mismatch));
  }
}

Result<ProgramId> Judge::build_instrumented(bool is_scalar) {
  auto request = std::make_shared<AnalysisRequest>(reference_->analysis_request());
  request->flushes_denormals =
      (terms_.device.get<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) == 0 ||
      has_option(*capture_.source, {"denorms-are-zero", "fast", "unsafe"});
  request->is_scalar = is_scalar;
  const auto program = engine_.build(source_, std::move(request));
  SUREFOOT_TRY(program);
  analysis_ = program->report->analysis;
  if (!analysis_ || analysis_->arguments.size() != capture_.launch.arguments.size()) {
    log(LogLevel::debug, "the log of the instrumented build: {}", program->report->log);
    return Error{Fault::kernel, CL_BUILD_PROGRAM_FAILURE, "it cannot analyse the kernel"};
  }
  return program->id;
}

/// The facts are cached as a rule, and so tell the types sooner than an instrumented build would.
Result<void> Judge::consult_facts() {
  const auto facts = engine_.facts_of(
      *as_written_for(terms_.device, terms_.macros, *capture_.source), capture_.launch.kernel);
  SUREFOOT_TRY(facts);
  const std::optional<KernelFacts>& kernel = *facts;
  if (!kernel || kernel->parameters.size() != capture_.launch.arguments.size()) return {};
  if (kernel->uses_program_variables) {
    return Error{Fault::kernel, CL_INVALID_KERNEL,
                 "it does not have the values of the program's variables"};
  }
  const auto facts_of = [&](std::size_t index) {
    return ArgumentTaint{kernel->parameters[index].element};
  };
  find_mismatches(facts_of);
  // What atomics make from all groups looks wrong in any sample.
  if (std::ranges::any_of(mismatches_, &Mismatch::was_gross)) {
    const auto has_grown = reference_->complete_within(time_for_sums);
    SUREFOOT_TRY(has_grown);
    if (*has_grown) find_mismatches(facts_of);
  }
  on_suspicion_(std::ranges::any_of(mismatches_, [&](const Mismatch& one) {
    const Variance variance = kernel->parameters[one.index].variance;
    return variance == 0 || ((variance & variance::order) == 0 && one.was_gross);
  }));
  return {};
}

Result<void> Judge::analyse() {
  const auto program = build_instrumented(false);
  SUREFOOT_TRY(program);
  instrumented_ = *program;
  const auto facts_of = [&](std::size_t index) { return analysis_->arguments[index]; };
  const auto is_a_sum = [&](const Mismatch& one) { return facts_of(one.index).is_accumulated; };
  if (std::ranges::any_of(mismatches_, is_a_sum))
    SUREFOOT_TRY(reference_->complete_within(time_for_sums));
  find_mismatches(facts_of);
  for (Mismatch& one : mismatches_) {
    if (one.outliers.gross != 0 && !one.facts.taint.has(Taint::atomics))
      one.comparison.suspect_omission(on_device(one.memory));
  }
  return {};
}

bool Judge::is_beyond_doubt(const Mismatch& mismatch, const Outliers& found) const {
  if (found.show_an_omission && !mismatch.is_loosely_ordered) return true;
  if (mismatch.has_any_values) return false;
  const std::uint64_t outliers = found.count;
  // One rare turn of a branch may move many numbers, so the controls give only a lower bound.
  const std::uint64_t unstable = mismatch.comparison.unstable();
  const std::uint64_t undefined = mismatch.comparison.undefined();
  const std::uint64_t slack = unstable / 16 + undefined / 128 + (unstable + undefined != 0 ? 2 : 0);
  if (outliers <= 4 * mismatch.usual_outliers + slack) return false;
  if (mismatch.is_raced_for && outliers <= 2 + mismatch.comparison.changed() / 256) return false;
  constexpr std::uint64_t fewest_that_show_no_order = 16;
  return !mismatch.is_loosely_ordered ||
         (outliers >= fewest_that_show_no_order && 4 * outliers > mismatch.comparison.changed());
}

bool Judge::rests_on_omission(Mismatch& mismatch) const {
  mismatch.has_any_values = true;
  return !is_explained(mismatch);
}

bool Judge::is_explained(Mismatch& mismatch) const {
  Outliers left = mismatch.comparison.outliers_in(on_device(mismatch.memory));
  if (left.count == 0) left.first = mismatch.outliers.first;
  mismatch.outliers = std::move(left);
  return !is_beyond_doubt(mismatch, mismatch.outliers);
}

bool Judge::perturbed_run_differs(const Mismatch& mismatch) const {
  return mismatch.comparison.outliers_in(perturbed(mismatch)).count > 4 * mismatch.usual_outliers;
}

bool Judge::accepts(const std::vector<HostMemory>& results) const {
  return std::ranges::none_of(mismatches_, [&](const Mismatch& mismatch) {
    const Contents result =
        capture_.part_of(results[capture_.range_index(mismatch.memory)].get(), mismatch.memory);
    return is_beyond_doubt(mismatch, mismatch.comparison.outliers_in(result));
  });
}

Contents Judge::expected() const {
  return reference_->outcome(ReferenceRun::plain, fault().memory);
}

Contents Judge::on_device(const BufferArgument& memory) const {
  return capture_.part_of(capture_.ranges[capture_.range_index(memory)].after.get(), memory);
}

Contents Judge::perturbed(const Mismatch& mismatch) const {
  return reference_->outcome(ReferenceRun::perturbed, mismatch.memory);
}

std::string Judge::describe(const Mismatch& mismatch) const {
  return fmt::format(
      "argument {} ({}) has {}", mismatch.index, kernel_.parameters.at(mismatch.index).name,
      mismatch.comparison.describe(on_device(mismatch.memory), mismatch.outliers.first.front()));
}

void Judge::drop_explained(const std::function<Explanation(Mismatch&)>& explain) {
  for (auto mismatch = mismatches_.begin(); mismatch != mismatches_.end();) {
    const Explanation explanation = explain(*mismatch);
    if (explanation && !explanation->empty() && !first_explained_) {
      first_explained_ = fmt::format("{}, but {}", describe(*mismatch), *explanation);
    }
    mismatch = explanation ? mismatches_.erase(mismatch) : mismatch + 1;
  }
}

}  // namespace surefoot::verify
