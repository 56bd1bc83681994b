#include "verify/launch_check.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <cstring>

#include "source/build_options.hpp"
#include "support/log.hpp"
#include "verify/reference_run.hpp"

namespace surefoot::verify {
namespace {

/// As floats and as signed integers: zero, NaN or -1, huge, and negative.
constexpr std::uint32_t fillers[] = {0x00, 0xFF, 0x7F, 0xC3};
constexpr std::uint32_t rounding_seeds = 3;
constexpr float noise_in_ulps = 8;

/// Why a healthy device too could differ in an argument. Nothing if no reason is known.
using Explanation = std::optional<std::string>;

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

class LaunchChecker {
 public:
  LaunchChecker(const LaunchCapture& capture, const CheckedDevice& device,
                const Tolerances& tolerances, ReferenceRun& reference)
      : capture_(capture),
        device_(device.info),
        macros_(device.macros),
        tolerances_(tolerances),
        reference_(reference),
        source_(keeping_denormals(*as_written_for(device_, macros_, *capture.source))) {}

  Result<CheckResult> run() {
    SUREFOOT_TRY(run_reference());
    if (is_identical()) return CheckResult{};
    SUREFOOT_TRY(find_mismatches());
    drop_explained([&](const Mismatch& mismatch) { return explanation_in_code(mismatch.taint); });
    if (const auto macro = macros_.unknown_in(device_, *capture_.source)) {
      drop_all(fmt::format("the driver's {} is not known", *macro));
    }
    SUREFOOT_TRY(rule_out_undefined_values());
    SUREFOOT_TRY(
        try_perturbation({.mirrored = 1, .traced = 1}, "it depends on the order of work-items"));
    SUREFOOT_TRY(rule_out_rounding());
    if (!mismatches_.empty()) return CheckResult{CheckResult::wrong, describe(mismatches_.front())};
    return first_explained_ ? CheckResult{CheckResult::not_judged, *first_explained_}
                            : CheckResult{};
  }

 private:
  /// An argument in which the device differs from the engine.
  struct Mismatch {
    std::size_t index;
    BufferArgument buffer;
    Taint taint;
    BufferComparison comparison;
    ElementDifference difference;
  };

  Result<void> run_reference() {
    const auto program = reference_.build(source_);
    SUREFOOT_TRY(program);
    const auto& kernels = program->report->kernels;
    const auto kernel = std::ranges::find(kernels, capture_.launch.kernel, &KernelInfo::name);
    if (kernel == kernels.end()) {
      return Error{Fault::kernel, CL_BUILD_PROGRAM_FAILURE, "the kernel does not build there"};
    }
    kernel_ = *kernel;
    return reference_.run_plain(program->id);
  }

  [[nodiscard]] bool is_identical() const {
    return std::ranges::all_of(capture_.launch.arguments, [&](const Argument& argument) {
      const auto* buffer = std::get_if<BufferArgument>(&argument);
      return buffer == nullptr ||
             std::memcmp(capture_.outcome(*buffer).data(),
                         reference_.outcome(ReferenceRun::plain, *buffer).data(),
                         buffer->size) == 0;
    });
  }

  Result<void> find_mismatches() {
    auto request = std::make_shared<AnalysisRequest>(reference_.analysis_request());
    request->flushes_denormals =
        (device_.get<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) == 0 ||
        has_option(*capture_.source, {"denorms-are-zero"});
    const auto program = reference_.build(source_, std::move(request));
    SUREFOOT_TRY(program);
    const AnalysisResult* analysis = program->report->analysis.get();
    const std::vector<Argument>& arguments = capture_.launch.arguments;
    if (analysis == nullptr || analysis->arguments.size() != arguments.size()) {
      log(LogLevel::debug, "the log of the instrumented build: {}", program->report->log);
      return Error{Fault::internal, CL_BUILD_PROGRAM_FAILURE, "it cannot analyse the kernel"};
    }
    instrumented_ = program->id;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const auto* buffer = std::get_if<BufferArgument>(&arguments[index]);
      if (buffer == nullptr) continue;
      const auto& [element, taint, is_accumulated, is_scattered] = analysis->arguments[index];
      BufferComparison comparison(reference_.outcome(ReferenceRun::plain, *buffer), element,
                                  tolerances_);
      if (auto difference = comparison.first_difference(capture_.outcome(*buffer))) {
        mismatches_.push_back(
            {index, *buffer, taint, std::move(comparison), *std::move(difference)});
      }
    }
    return {};
  }

  [[nodiscard]] std::string describe(const Mismatch& mismatch) const {
    const auto& [place, value, expected] = mismatch.difference;
    return fmt::format("argument {} ({}) has {} at {}, where the CPU engine has {}", mismatch.index,
                       kernel_.parameters.at(mismatch.index).name, value, place, expected);
  }

  template <typename Explain>
  void drop_explained(Explain explain) {
    for (auto mismatch = mismatches_.begin(); mismatch != mismatches_.end();) {
      const Explanation explanation = explain(*mismatch);
      if (explanation && !first_explained_)
        first_explained_ = fmt::format("{}, but {}", describe(*mismatch), *explanation);
      mismatch = explanation ? mismatches_.erase(mismatch) : mismatch + 1;
    }
  }

  void drop_all(const std::string& explanation) {
    drop_explained([&](const Mismatch&) { return explanation; });
  }

  [[nodiscard]] Explanation explanation_in_code(Taint taint) const {
    if (taint.has(Taint::unknown)) return "the kernel is too large to analyse";
    if (device_.get<cl_uint>(CL_DEVICE_ADDRESS_BITS) != 8 * sizeof(std::size_t)) {
      return "size_t has another width on the device";
    }
    if (taint.has(Taint::atomics)) return "it depends on the order of atomic operations";
    if (taint.has(Taint::floats) &&
        has_option(*capture_.source, {"fast", "unsafe", "finite-math", "signed-zero"})) {
      return "the program is built with options for fast math";
    }
    if (taint.has(Taint::approximations)) {
      return "it depends on a function of no fixed accuracy, such as native_sin";
    }
    if (taint.has(Taint::untyped)) return "it holds or depends on untyped data";
    if (taint.has(Taint::decisions)) {
      return "it depends on an integer or a branch that the rounding of floats decides";
    }
    if (taint.has(Taint::addresses)) return "it depends on an address, or on what printf returns";
    if (taint.has(Taint::groups) && !capture_.launch.grid.local &&
        kernel_.required_group_size[0] == 0) {
      return "it depends on the local size, which the device chose";
    }
    return std::nullopt;
  }

  [[nodiscard]] BufferComparison::Contents perturbed_outcome(const Mismatch& mismatch) const {
    return reference_.outcome(ReferenceRun::perturbed, mismatch.buffer);
  }

  /// Drops the mismatches in which the engine no longer agrees with itself.
  Result<void> try_perturbation(const Perturbation& perturbation, const char* explanation) {
    if (mismatches_.empty()) return {};
    const auto raced_for = reference_.run_perturbed(instrumented_, perturbation);
    SUREFOOT_TRY(raced_for);
    if (reference_.wrote_out_of_bounds(perturbation))
      drop_all("the kernel writes outside its buffers");
    drop_explained([&](const Mismatch& mismatch) -> Explanation {
      if ((mismatch.taint.memory & *raced_for) != 0) return "it depends on a data race";
      if (mismatch.comparison.first_difference(perturbed_outcome(mismatch))) return explanation;
      return std::nullopt;
    });
    return {};
  }

  Result<void> rule_out_undefined_values() {
    for (const std::uint32_t filler : fillers) {
      SUREFOOT_TRY(
          try_perturbation({.filler = filler, .traced = filler == fillers[0]},
                           "it depends on uninitialised memory, on memory outside the buffers, "
                           "or on an undefined result"));
    }
    return {};
  }

  Result<void> rule_out_rounding() {
    const auto has_floats = [](const Mismatch& s) { return s.taint.has(Taint::floats); };
    for (std::uint32_t seed = 0; seed < rounding_seeds; ++seed) {
      for (const float noise : {noise_in_ulps, -noise_in_ulps}) {
        if (!std::ranges::any_of(mismatches_, has_floats)) return {};
        const Perturbation perturbation{.seed = seed, .noise = noise};
        SUREFOOT_TRY(reference_.run_perturbed(instrumented_, perturbation));
        if (reference_.wrote_out_of_bounds(perturbation))
          drop_all("the kernel writes outside its buffers");
        drop_explained([&](Mismatch& mismatch) { return explanation_in_rounding(mismatch); });
      }
    }
    return {};
  }

  Explanation explanation_in_rounding(Mismatch& mismatch) const {
    if (mismatch.comparison.allow_for_rounding(perturbed_outcome(mismatch))) {
      if (auto left = mismatch.comparison.first_difference(capture_.outcome(mismatch.buffer))) {
        mismatch.difference = *std::move(left);
        return std::nullopt;
      }
    }
    return "it is ill-conditioned: rounding alone can move it that far";
  }

  const LaunchCapture& capture_;
  const DeviceInfo& device_;
  const DriverMacros& macros_;
  const Tolerances& tolerances_;
  ReferenceRun& reference_;
  ProgramSource source_;
  KernelInfo kernel_;
  ProgramId instrumented_{};
  std::vector<Mismatch> mismatches_;
  Explanation first_explained_;
};

Result<CheckResult> try_to_check(const LaunchCapture& capture, const CheckedDevice& device,
                                 const Candidate& engine, const Tolerances& tolerances,
                                 const std::atomic<bool>& cancelled) {
  auto backend = engine.open();
  SUREFOOT_TRY(backend);
  ReferenceRun reference(capture, *std::move(backend), cancelled);
  return LaunchChecker(capture, device, tolerances, reference).run();
}

}  // namespace

CheckResult check_launch(const LaunchCapture& capture, const CheckedDevice& device,
                         const Candidate& engine, const Tolerances& tolerances,
                         const std::atomic<bool>& cancelled) {
  try {
    auto result = try_to_check(capture, device, engine, tolerances, cancelled);
    if (result) return *std::move(result);
    return {CheckResult::not_judged, "the CPU engine failed: " + result.error().message};
  } catch (const std::bad_alloc&) {
    return {CheckResult::not_judged, "the host ran out of memory"};
  }
}

}  // namespace surefoot::verify
