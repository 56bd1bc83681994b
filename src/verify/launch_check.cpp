#include "verify/launch_check.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <cstring>

#include "source/build_options.hpp"
#include "verify/reference_run.hpp"

namespace surefoot::verify {
namespace {

/// As floats and as signed integers: zero, NaN or -1, huge, and negative.
constexpr std::uint32_t fillers[] = {0x00, 0xFF, 0x7F, 0xC3};
constexpr std::uint32_t rounding_seeds = 3;
constexpr float noise_in_ulps = 8;

/// Why a difference in one argument proves nothing, if it does not.
using Excuse = std::optional<std::string>;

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

/// A device without doubles takes every constant for a float. Denormals are kept, so that trials
/// can show what flushing them changes.
ProgramSource source_for_engine(ProgramSource source, const DeviceInfo& device) {
  constexpr std::string_view flushing = "-cl-denorms-are-zero";
  const auto keep_denormals = [&](std::string& options) {
    if (const auto at = options.find(flushing); at != std::string::npos) {
      options.erase(at, flushing.size());
    }
  };
  keep_denormals(source.link_options);
  for (SourceUnit& unit : source.units) {
    keep_denormals(unit.options);
    if (!device.has_extension("cl_khr_fp64"))
      unit.options.insert(0, "-cl-single-precision-constant ");
  }
  return source;
}

class Examination {
 public:
  Examination(const Evidence& evidence, const DeviceInfo& device, const Tolerances& tolerances,
              ReferenceRun& rehearsal)
      : evidence_(evidence),
        device_(device),
        tolerances_(tolerances),
        rehearsal_(rehearsal),
        source_(source_for_engine(*evidence.source, device)) {}

  Result<Verdict> conclude() {
    SUREFOOT_TRY(run_reference());
    if (is_identical()) return Verdict{};
    SUREFOOT_TRY(find_suspects());
    dismiss([&](const Suspect& suspect) { return excuse_in_code(suspect.taint); });
    SUREFOOT_TRY(rule_out_undefined_values());
    SUREFOOT_TRY(
        try_choices({.mirrored = 1, .traced = 1}, "it depends on the order of work-items"));
    SUREFOOT_TRY(rule_out_rounding());
    if (!suspects_.empty()) return Verdict{Verdict::wrong, describe(suspects_.front())};
    return excused_ ? Verdict{Verdict::not_judged, *excused_} : Verdict{};
  }

 private:
  /// An argument in which the device differs from the engine.
  struct Suspect {
    std::size_t index;
    BufferArgument buffer;
    Taint taint;
    Comparison comparison;
    Difference difference;
  };

  Result<void> run_reference() {
    const auto program = rehearsal_.build(source_);
    SUREFOOT_TRY(program);
    const auto& kernels = program->report->kernels;
    const auto kernel = std::ranges::find(kernels, evidence_.launch.kernel, &KernelInfo::name);
    if (kernel == kernels.end()) {
      return Error{Fault::kernel, CL_BUILD_PROGRAM_FAILURE, "the kernel does not build there"};
    }
    kernel_ = *kernel;
    return rehearsal_.run_plain(program->id);
  }

  [[nodiscard]] bool is_identical() const {
    return std::ranges::all_of(evidence_.launch.arguments, [&](const Argument& argument) {
      const auto* buffer = std::get_if<BufferArgument>(&argument);
      return buffer == nullptr ||
             std::memcmp(evidence_.outcome(*buffer).data(),
                         rehearsal_.outcome(ReferenceRun::plain, *buffer).data(),
                         buffer->size) == 0;
    });
  }

  struct Answer {
    ProgramId program;
    std::shared_ptr<const AnalysisResult> findings;  ///< Null if the source does not build.
  };

  Result<Answer> inquire(ProgramSource source) {
    AnalysisRequest inquiry = rehearsal_.inquiry();
    inquiry.flushes_denormals =
        (device_.get<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) == 0 ||
        has_option(*evidence_.source, {"denorms-are-zero"});
    const auto program =
        rehearsal_.build(std::move(source), std::make_shared<AnalysisRequest>(inquiry));
    SUREFOOT_TRY(program);
    return Answer{program->id, program->report->analysis};
  }

  Result<void> find_suspects() {
    const auto answer = inquire(source_);
    SUREFOOT_TRY(answer);
    const std::vector<Argument>& arguments = evidence_.launch.arguments;
    if (!answer->findings || answer->findings->arguments.size() != arguments.size()) {
      return Error{Fault::internal, CL_BUILD_PROGRAM_FAILURE, "it cannot analyse the kernel"};
    }
    trial_program_ = answer->program;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const auto* buffer = std::get_if<BufferArgument>(&arguments[index]);
      if (buffer == nullptr) continue;
      const auto& [element, taint] = answer->findings->arguments[index];
      Comparison comparison(rehearsal_.outcome(ReferenceRun::plain, *buffer), element, tolerances_);
      if (auto difference = comparison.first_difference(evidence_.outcome(*buffer))) {
        suspects_.push_back({index, *buffer, taint, std::move(comparison), *std::move(difference)});
      }
    }
    return {};
  }

  [[nodiscard]] std::string describe(const Suspect& suspect) const {
    const auto& [place, value, expected] = suspect.difference;
    return fmt::format("argument {} ({}) has {} at {}, where the CPU engine has {}", suspect.index,
                       kernel_.parameters.at(suspect.index).name, value, place, expected);
  }

  template <typename Judge>
  void dismiss(Judge excuse_for) {
    for (auto suspect = suspects_.begin(); suspect != suspects_.end();) {
      const Excuse excuse = excuse_for(*suspect);
      if (excuse && !excused_) excused_ = fmt::format("{}, but {}", describe(*suspect), *excuse);
      suspect = excuse ? suspects_.erase(suspect) : suspect + 1;
    }
  }

  void dismiss_all(const std::string& excuse) {
    dismiss([&](const Suspect&) { return excuse; });
  }

  [[nodiscard]] Excuse excuse_in_code(Taint taint) const {
    if (taint.has(Taint::unknown)) return "the kernel is too large to analyse";
    if (device_.get<cl_uint>(CL_DEVICE_ADDRESS_BITS) != 8 * sizeof(std::size_t)) {
      return "size_t has another width on the device";
    }
    if (taint.has(Taint::atomics)) return "it depends on the order of atomic operations";
    if (taint.has(Taint::floats) &&
        has_option(*evidence_.source, {"fast", "unsafe", "finite-math", "signed-zero"})) {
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
    if (taint.has(Taint::groups) && !evidence_.launch.grid.local &&
        kernel_.required_group_size[0] == 0) {
      return "it depends on the local size, which the device chose";
    }
    return std::nullopt;
  }

  [[nodiscard]] Comparison::Contents trial_outcome(const Suspect& suspect) const {
    return rehearsal_.outcome(ReferenceRun::trial, suspect.buffer);
  }

  /// Dismisses the suspects in which the engine no longer agrees with itself.
  Result<void> try_choices(const Perturbation& choices, const char* excuse) {
    if (suspects_.empty()) return {};
    const auto raced_for = rehearsal_.run_trial(trial_program_, choices);
    SUREFOOT_TRY(raced_for);
    if (rehearsal_.trial_overran(choices)) dismiss_all("the kernel writes outside its buffers");
    dismiss([&](const Suspect& suspect) -> Excuse {
      if ((suspect.taint.memory & *raced_for) != 0) return "it depends on a data race";
      if (suspect.comparison.first_difference(trial_outcome(suspect))) return excuse;
      return std::nullopt;
    });
    return {};
  }

  Result<void> rule_out_undefined_values() {
    for (const std::uint32_t filler : fillers) {
      SUREFOOT_TRY(try_choices({.filler = filler, .traced = filler == fillers[0]},
                               "it depends on uninitialised memory, on memory outside the buffers, "
                               "or on an undefined result"));
    }
    return {};
  }

  Result<void> rule_out_rounding() {
    const auto has_floats = [](const Suspect& s) { return s.taint.has(Taint::floats); };
    for (std::uint32_t seed = 0; seed < rounding_seeds; ++seed) {
      for (const float noise : {noise_in_ulps, -noise_in_ulps}) {
        if (!std::ranges::any_of(suspects_, has_floats)) return {};
        const Perturbation choices{.seed = seed, .noise = noise};
        SUREFOOT_TRY(rehearsal_.run_trial(trial_program_, choices));
        if (rehearsal_.trial_overran(choices)) dismiss_all("the kernel writes outside its buffers");
        dismiss([&](Suspect& suspect) { return excuse_in_rounding(suspect); });
      }
    }
    return {};
  }

  Excuse excuse_in_rounding(Suspect& suspect) const {
    if (suspect.comparison.allow_for_rounding(trial_outcome(suspect))) {
      if (auto left = suspect.comparison.first_difference(evidence_.outcome(suspect.buffer))) {
        suspect.difference = *std::move(left);
        return std::nullopt;
      }
    }
    return "it is ill-conditioned: rounding alone can move it that far";
  }

  const Evidence& evidence_;
  const DeviceInfo& device_;
  const Tolerances& tolerances_;
  ReferenceRun& rehearsal_;
  ProgramSource source_;
  KernelInfo kernel_;
  ProgramId trial_program_{};
  std::vector<Suspect> suspects_;
  Excuse excused_;  ///< The first dismissal.
};

Result<Verdict> try_to_examine(const Evidence& evidence, const DeviceInfo& device,
                               const Candidate& engine, const Tolerances& tolerances,
                               const std::atomic<bool>& cancelled) {
  auto backend = engine.open();
  SUREFOOT_TRY(backend);
  ReferenceRun rehearsal(evidence, *std::move(backend), cancelled);
  return Examination(evidence, device, tolerances, rehearsal).conclude();
}

}  // namespace

Verdict examine(const Evidence& evidence, const DeviceInfo& device, const Candidate& engine,
                const Tolerances& tolerances, const std::atomic<bool>& cancelled) {
  try {
    auto verdict = try_to_examine(evidence, device, engine, tolerances, cancelled);
    if (verdict) return *std::move(verdict);
    return {Verdict::not_judged, "the CPU engine failed: " + verdict.error().message};
  } catch (const std::bad_alloc&) {
    return {Verdict::not_judged, "the host ran out of memory"};
  }
}

}  // namespace surefoot::verify
