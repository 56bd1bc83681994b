// The Judge's search for reasons why a healthy device too could differ from the engine.

#include <algorithm>

#include "hal/pixels.hpp"
#include "verify/judge/judge.hpp"

namespace surefoot::verify {
namespace {

/// As floats and as signed integers: zero, NaN or -1, huge, and negative.
constexpr std::uint32_t fillers[] = {0x00, 0xFF, 0x7F, 0xC3};
constexpr float noise_in_ulps = 8;
constexpr const char* of_a_race = "it depends on a data race";

constexpr std::uint32_t rounding_seeds = 4;

bool has_loose_format(const Argument& argument) {
  const auto* image = std::get_if<ImageArgument>(&argument);
  if (image == nullptr) return false;
  const ImageFormat format = image->shape.format;
  return is_packed(format) || format.is_srgb();
}

}  // namespace

/// The likeliest come first, since each costs runs of the engine.
Result<void> Judge::seek_explanations() {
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
  if (mismatches_.empty() || terms_.is_scalar) return {};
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

}  // namespace surefoot::verify
