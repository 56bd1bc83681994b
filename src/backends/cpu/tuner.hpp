#pragma once

#include <future>
#include <memory>

#include "backends/cpu/steady_arguments.hpp"
#include "backends/cpu/tuning_budget.hpp"
#include "backends/cpu/width_search.hpp"
#include "compiler/compiler.hpp"

namespace surefoot::engine {

using Code = std::shared_ptr<const compiler::LoadedKernel>;

/// A kernel's code for launches with the same facts. Once those have taken some time, it has rivals
/// compiled in the background: code for the arguments that never change, and other widths. It keeps
/// the fastest, for later processes too.
class Tuner {
 public:
  /// `estimated` is the program's code for those facts.
  Tuner(std::shared_ptr<compiler::CompiledProgram> program, const compiler::Kernel& kernel,
        compiler::LaunchFacts facts, Code estimated);

  /// This one, or one whose code is for this launch's arguments. It lasts until the next call.
  [[nodiscard]] Tuner& for_launch(const Launch& launch);

  [[nodiscard]] const compiler::LaunchFacts& facts() const { return facts_; }
  [[nodiscard]] const compiler::LoadedKernel& best() const { return *best_; }

  [[nodiscard]] bool is_settled() const {
    return search_.rival() == 0 && on_trial_.empty() && !may_specialise();
  }

  /// Null, or code that should run parts of the next launch, as `trial` says.
  [[nodiscard]] const compiler::LoadedKernel* rival() const { return rival_.get(); }
  [[nodiscard]] WidthTrial& trial() { return trial_; }

  /// `ns` is the time of all its threads. The best code and the rival may change.
  void note_launch(double ns, TuningBudget& budget);

  /// Keeps the best code so far, for as long as this object lives.
  void give_up();

 private:
  [[nodiscard]] compiler::LaunchFacts facts_with(std::uint32_t lanes) const;
  [[nodiscard]] compiler::LaunchFacts facts_with(FixedArguments fixed) const;
  [[nodiscard]] bool may_specialise() const;
  void recall_width();
  void recall_arguments(const Launch& launch);
  void order_rival(TuningBudget& budget);
  void settle(bool rival_won);
  void drop_rival();

  std::shared_ptr<compiler::CompiledProgram> program_;
  const compiler::Kernel& kernel_;
  compiler::LaunchFacts facts_;
  Code estimated_;
  Code best_;
  Code rival_;
  std::future<Code> ordered_;
  WidthSearch search_;
  WidthTrial trial_;
  double ns_since_order_ = 0;
  double longest_ns_ = 0;

  std::uint64_t launches_ = 0;
  FixedArguments steady_;    // Those of every launch so far.
  FixedArguments on_trial_;  // Those of the rival, if it is no other width.
  FixedArguments last_tried_;
  unsigned tries_left_ = 0;
  std::unique_ptr<Tuner> special_;
};

}  // namespace surefoot::engine
