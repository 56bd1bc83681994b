#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "source/stand_in.hpp"
#include "verify/judge/comparison.hpp"
#include "verify/judge/reference_run.hpp"

namespace surefoot::verify {

struct LaunchVerdict {
  enum Kind : std::uint8_t { right, not_judged, wrong };

  Kind kind = right;
  std::string detail;  ///< Why it was not judged, or what is wrong.
};

/// Decides whether a device ran a launch correctly. It is wrong only where it differs from the
/// engine, and from all that the engine gives when it makes other choices that OpenCL leaves to a
/// device.
class Judge {
 public:
  struct Terms {
    DeviceInfo device;  ///< With `macros`, what the engine imitates.
    DriverMacros macros;
    Tolerances tolerances;
    bool runs_all_groups = false;
    std::uint64_t seed = 0;  ///< Chooses the groups that are sampled otherwise.
    bool is_scalar = false;  ///< Whether the engine makes only scalar code.
  };

  /// An argument in which the device differs from the engine.
  struct Mismatch {
    std::size_t index = 0;
    BufferArgument memory;
    ArgumentTaint facts;
    OutputComparison comparison;
    Outliers outliers;  ///< The device's.
    /// Whether, before any perturbed run, many of those were such as rounding seldom explains.
    bool was_gross = false;
    /// The most outliers that a run with other rounding had, before it was learnt from.
    std::uint64_t usual_outliers = 0;
    /// The order of atomics, or groups outside the sample, might bear on it by any amount.
    bool is_loosely_ordered = false;
    bool is_raced_for = false;
    bool has_any_values = false;  ///< Only an omission can count.
  };

  /// `on_suspicion` is told whether the device looks wrong so far.
  Judge(const LaunchCapture& capture, const Terms& terms, Session& engine,
        std::function<void(bool)> on_suspicion);

  /// Blocks until it knows. An error is the engine's.
  Result<LaunchVerdict> run();

  /// After a verdict of `wrong`: whether other results, one for each range, are free of that fault.
  [[nodiscard]] bool accepts(const std::vector<HostMemory>& results) const;
  /// Likewise: the first argument that is wrong, and what the engine has there.
  [[nodiscard]] const Mismatch& fault() const { return mismatches_.front(); }
  [[nodiscard]] Contents expected() const;

 private:
  /// Why a healthy device too could differ in an argument. Nothing if no reason is known, and
  /// empty if it agrees after all.
  using Explanation = std::optional<std::string>;

  /// The engine's time for more groups, where a sample leaves the device in doubt.
  static constexpr Seconds time_for_proof{3};

  Result<void> run_reference();
  void find_mismatches(const std::function<ArgumentTaint(std::size_t)>& facts_of);
  Result<void> consult_facts();
  Result<void> analyse();
  Result<ProgramId> build_instrumented(bool is_scalar);

  Result<void> seek_explanations();
  [[nodiscard]] Explanation explanation_in_code(Mismatch& mismatch) const;
  Result<void> rule_out_local_size();
  Result<void> rule_out_rounding(std::uint32_t first_seed, std::uint32_t last_seed);
  Result<void> rule_out_undefined_values();
  Result<void> rule_out_races();
  Result<void> rule_out_order(ProgramId program, bool only_of_atomics);
  Result<void> rule_out_own_faults();
  Result<void> rule_out_other_groups();
  Result<MemorySet> perturb(ProgramId program, const Perturbation& perturbation);

  [[nodiscard]] bool is_beyond_doubt(const Mismatch& mismatch, const Outliers& found) const;
  [[nodiscard]] bool perturbed_run_differs(const Mismatch& mismatch) const;
  [[nodiscard]] Contents on_device(const BufferArgument& memory) const;
  [[nodiscard]] Contents perturbed(const Mismatch& mismatch) const;
  [[nodiscard]] std::string describe(const Mismatch& mismatch) const;
  void drop_explained(const std::function<Explanation(Mismatch&)>& explain);
  /// Counts the device's outliers again, and says whether few enough are left.
  bool is_explained(Mismatch& mismatch) const;
  /// Excuses every value, and says whether what the device has left unwritten still speaks against
  /// it.
  bool rests_on_omission(Mismatch& mismatch) const;

  const LaunchCapture& capture_;
  const Terms& terms_;
  Session& engine_;
  std::function<void(bool)> on_suspicion_;
  ProgramSource source_;
  KernelInfo kernel_;
  std::optional<ReferenceRun> reference_;
  std::shared_ptr<const AnalysisResult> analysis_;
  ProgramId instrumented_{};
  std::vector<Mismatch> mismatches_;
  Explanation first_explained_;
};

}  // namespace surefoot::verify
