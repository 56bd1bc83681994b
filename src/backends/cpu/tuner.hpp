#pragma once

#include <future>
#include <memory>

#include "backends/cpu/background_jobs.hpp"
#include "backends/cpu/width_search.hpp"
#include "compiler/compiler.hpp"

namespace surefoot::engine {

using Code = std::shared_ptr<const compiler::LoadedKernel>;

/// A kernel's code for launches with the same facts. Once those have taken some time, it has other
/// widths compiled while processors are idle, and keeps the fastest, for later processes too.
class Tuner {
 public:
  /// `estimated` is the program's code for those facts.
  Tuner(std::shared_ptr<compiler::CompiledProgram> program, const compiler::Kernel& kernel,
        compiler::LaunchFacts facts, Code estimated);

  [[nodiscard]] const compiler::LaunchFacts& facts() const { return facts_; }
  [[nodiscard]] const compiler::LoadedKernel& best() const { return *best_; }

  [[nodiscard]] bool is_settled() const { return search_.rival() == 0; }

  /// Null, or code that should run parts of the next launch, as `trial` says.
  [[nodiscard]] const compiler::LoadedKernel* rival() const { return rival_.get(); }
  [[nodiscard]] WidthTrial& trial() { return trial_; }

  /// `ns` is the time of all its threads. The best code and the rival may change.
  void note_launch(double ns, BackgroundJobs& jobs);

  /// Keeps the best code so far, for as long as this object lives.
  void give_up();

 private:
  [[nodiscard]] compiler::LaunchFacts facts_with(std::uint32_t lanes) const;
  void recall();
  void order_rival(BackgroundJobs& jobs);
  void settle(bool rival_won);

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
};

}  // namespace surefoot::engine
