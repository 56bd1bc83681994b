#include "verify/judge/judge.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "source/build_options.hpp"
#include "support/log.hpp"

namespace surefoot::verify {
namespace {

/// As floats and as signed integers: zero, NaN or -1, huge, and negative.
constexpr std::uint32_t fillers[] = {0x00, 0xFF, 0x7F, 0xC3};
constexpr std::uint32_t rounding_seeds = 4;
constexpr float noise_in_ulps = 8;
constexpr const char* of_a_race = "it depends on a data race";

// The engine's time for a sample; for the whole grid instead; for that if atomics leave a sample
// nothing to show; and for that before a sample's word is taken against a device.
constexpr Seconds time_for_sample{0.02};
constexpr Seconds time_for_whole{0.06};
constexpr Seconds time_for_sums{0.4};
constexpr Seconds time_for_proof{3};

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

/// Of a channel. Packed formats have none.
ElementType element_of(ImageFormat format) {
  const auto size = static_cast<std::uint8_t>(format.pixel_size() / format.channels().size());
  if (size * format.channels().size() != format.pixel_size() ||
      format.type == CL_UNORM_INT_101010 || format.type == CL_UNORM_INT_101010_2) {
    return {};
  }
  return {format.type == CL_FLOAT ? ElementType::real : ElementType::unsigned_integer, size};
}

/// Whether a device may round a float that it writes in this format either way.
bool is_rounded_to(ImageFormat format) {
  return format.type < CL_SIGNED_INT8 || format.type > CL_UNSIGNED_INT32;
}

bool has_loose_format(const Argument& argument) {
  const auto* image = std::get_if<ImageArgument>(&argument);
  return image != nullptr &&
         (image->shape.format.is_srgb() || element_of(image->shape.format) == ElementType{});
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
  SUREFOOT_TRY(run_reference());
  find_mismatches([&](std::size_t index) {
    return ArgumentTaint{element_named(kernel_.parameters.at(index).element_type)};
  });
  if (!mismatches_.empty()) SUREFOOT_TRY(consult_facts());
  if (mismatches_.empty()) return LaunchVerdict{};

  SUREFOOT_TRY(analyse());
  drop_explained([&](Mismatch& mismatch) { return explanation_in_code(mismatch); });
  SUREFOOT_TRY(rule_out_order(instrumented_, true));
  SUREFOOT_TRY(rule_out_rounding(0, 1));
  on_suspicion_(!mismatches_.empty());
  SUREFOOT_TRY(rule_out_rounding(1, rounding_seeds));
  SUREFOOT_TRY(rule_out_local_size());
  SUREFOOT_TRY(rule_out_races());
  SUREFOOT_TRY(rule_out_undefined_values());
  SUREFOOT_TRY(rule_out_order(instrumented_, false));
  SUREFOOT_TRY(rule_out_own_faults());
  SUREFOOT_TRY(rule_out_other_groups());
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
      tolerances.of_integers = is_rounded_to(image->shape.format) ? 1 : 0;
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

Judge::Explanation Judge::explanation_in_code(Mismatch& mismatch) const {
  const Taint taint = mismatch.facts.taint;
  if (taint.has(Taint::unknown)) return "the kernel cannot be analysed";
  if (const auto macro = terms_.macros.unknown_in(terms_.device, *capture_.source)) {
    return fmt::format("the driver's {} is not known", *macro);
  }
  if (std::ranges::any_of(capture_.launch.arguments, has_loose_format)) {
    return "devices convert the pixels of one of its images as they please";
  }
  if (taint.has(Taint::addresses) && !rests_on_omission(mismatch)) {
    return "it depends on an address, or on what printf returns";
  }
  if (!reference_->is_whole() && (mismatch.facts.is_accumulated || taint.has(Taint::atomics))) {
    return "atomics make it from all groups, which would take the engine too long";
  }
  return std::nullopt;
}

Result<MemorySet> Judge::perturb(ProgramId program, const Perturbation& perturbation) {
  auto raced_for = reference_->run_perturbed(program, perturbation);
  if (raced_for && reference_->wrote_out_of_bounds(perturbation)) {
    drop_explained([](const Mismatch&) { return "the kernel writes outside its buffers"; });
  }
  return raced_for;
}

Result<void> Judge::rule_out_rounding(std::uint32_t first_seed, std::uint32_t last_seed) {
  const auto has_floats = [](const Mismatch& one) { return one.facts.taint.has(Taint::floats); };
  for (std::uint32_t seed = first_seed; seed < last_seed; ++seed) {
    for (const float noise : {noise_in_ulps, -noise_in_ulps}) {
      if (std::ranges::none_of(mismatches_, has_floats)) return {};
      SUREFOOT_TRY(perturb(instrumented_, {.seed = seed, .noise = noise}));
      // A run that has not been learnt from yet is as a healthy device would be.
      const bool is_a_control = 2 * seed >= rounding_seeds && noise > 0;
      const bool is_last = seed + 1 == rounding_seeds && noise < 0;
      drop_explained([&](Mismatch& mismatch) -> Explanation {
        OutputComparison& comparison = mismatch.comparison;
        if (is_a_control) {
          mismatch.usual_outliers =
              std::max(mismatch.usual_outliers, comparison.outliers_in(perturbed(mismatch)).count);
        }
        comparison.learn_rounding(perturbed(mismatch));
        if (!is_explained(mismatch) || (mismatch.outliers.count != 0 && !is_last))
          return std::nullopt;
        if (!mismatch.was_gross || 4 * comparison.unstable() <= comparison.changed()) return "";
        return "it is ill-conditioned: rounding alone can move it that far";
      });
    }
  }
  return {};
}

Result<void> Judge::rule_out_local_size() {
  const auto sees_groups = [](const Mismatch& one) { return one.facts.taint.has(Taint::groups); };
  if (capture_.launch.grid.local || kernel_.required_group_size[0] != 0 ||
      std::ranges::none_of(mismatches_, sees_groups)) {
    return {};
  }
  const bool can_try = reference_->is_whole() && !reference_->has_groups_of_one();
  if (can_try) SUREFOOT_TRY(reference_->run_ungrouped());
  drop_explained([&](Mismatch& mismatch) -> Explanation {
    if (!sees_groups(mismatch) || (can_try && !perturbed_run_differs(mismatch)))
      return std::nullopt;
    return "it depends on the local size, which the device chose";
  });
  return {};
}

Result<void> Judge::rule_out_races() {
  if (mismatches_.empty()) return {};
  const auto raced_for = perturb(instrumented_, {.traced = 1});
  SUREFOOT_TRY(raced_for);
  for (Mismatch& one : mismatches_) one.is_raced_for = (one.facts.taint.memory & *raced_for) != 0;
  if (std::ranges::none_of(mismatches_, &Mismatch::is_raced_for)) return {};

  // Items of one warp may rightly exchange data with no barrier. A compiler may exploit any other
  // race, even one between stores of the same value.
  const std::uint32_t warp = source_.stand_in.warp_width;
  const auto harmful = warp > 1 ? perturb(instrumented_, {.traced = warp}) : raced_for;
  SUREFOOT_TRY(harmful);
  drop_explained([&](Mismatch& mismatch) -> Explanation {
    const bool is_harmed = (mismatch.facts.taint.memory & *harmful) != 0;
    if (is_harmed ? rests_on_omission(mismatch) : !is_explained(mismatch)) return std::nullopt;
    return of_a_race;
  });
  return {};
}

Result<void> Judge::rule_out_undefined_values() {
  for (const std::uint32_t filler : fillers) {
    if (mismatches_.empty()) break;
    SUREFOOT_TRY(perturb(instrumented_, {.filler = filler}));
    drop_explained([&](Mismatch& mismatch) -> Explanation {
      mismatch.comparison.learn_undefined(perturbed(mismatch));
      if (mismatch.is_raced_for && mismatch.comparison.undefined() != 0) return of_a_race;
      if (!is_explained(mismatch)) return std::nullopt;
      return "it depends on uninitialised memory, on memory outside the buffers, or on an "
             "undefined result";
    });
  }
  return {};
}

Result<void> Judge::rule_out_order(ProgramId program, bool only_of_atomics) {
  const auto has_atomics = [](const Mismatch& one) { return one.facts.taint.has(Taint::atomics); };
  if (only_of_atomics ? std::ranges::none_of(mismatches_, has_atomics) : mismatches_.empty())
    return {};
  SUREFOOT_TRY(perturb(program, {.mirrored = 1}));
  drop_explained([&](Mismatch& mismatch) -> Explanation {
    if (has_atomics(mismatch)) {
      mismatch.is_loosely_ordered = true;
      if (!perturbed_run_differs(mismatch) && !is_explained(mismatch)) return std::nullopt;
      return "it depends on the order of atomic operations";
    }
    if (only_of_atomics || !perturbed_run_differs(mismatch)) return std::nullopt;
    return mismatch.is_raced_for ? of_a_race : "it depends on the order of work-items";
  });
  return {};
}

/// The engine's vectoriser may be the one at fault.
Result<void> Judge::rule_out_own_faults() {
  if (mismatches_.empty()) return {};
  const auto scalar = build_instrumented(true);
  SUREFOOT_TRY(scalar);
  SUREFOOT_TRY(perturb(*scalar, {}));
  drop_explained([&](Mismatch& mismatch) -> Explanation {
    if (!perturbed_run_differs(mismatch)) return std::nullopt;
    return mismatch.is_raced_for ? of_a_race
                                 : "the engine's scalar code does not agree with its vector code";
  });
  const bool are_ordered = std::ranges::none_of(
      mismatches_, [](const Mismatch& one) { return one.is_loosely_ordered || one.is_raced_for; });
  return are_ordered ? Result<void>() : rule_out_order(*scalar, false);
}

/// Groups outside the sample may write to the same places, in a race that the sample cannot show.
Result<void> Judge::rule_out_other_groups() {
  if (mismatches_.empty() || reference_->is_whole()) return {};
  const auto has_run = reference_->run_whole_within(time_for_proof);
  SUREFOOT_TRY(has_run);
  drop_explained([&](Mismatch& mismatch) -> Explanation {
    mismatch.is_loosely_ordered |= !*has_run;
    if (*has_run ? !perturbed_run_differs(mismatch)
                 : !mismatch.facts.is_scattered && !is_explained(mismatch)) {
      return std::nullopt;
    }
    return "groups outside the sample may write there too";
  });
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
