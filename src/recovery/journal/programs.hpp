#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "recovery/analyser.hpp"
#include "recovery/candidate.hpp"
#include "source/stand_in.hpp"

namespace surefoot {

struct KernelRecord {
  /// Equal launches share one copy.
  std::shared_ptr<Command> last_launch;
  const KernelFacts* facts = nullptr;  ///< Once `ProgramRecord::facts_of` has found them.
  /// Whether a launch has gone into a checkpoint, so that no replay runs it again.
  bool is_past_replay = false;
  std::uint64_t witnessed_in = 0;  ///< The `Journal::epoch` of its last witnesses.
};

/// A program that is alive, or that the journal launches.
struct ProgramRecord {
  Build build;
  bool may_print = true;
  std::shared_ptr<const PendingFacts> facts;  ///< Null until it has been built.
  /// Whether those are of the very code that the driver compiled, with no macro guessed.
  bool are_facts_exact = false;
  bool is_launched = false;
  bool has_run_on_first = false;
  std::unordered_map<std::string, KernelRecord> kernels;  ///< Those that were launched.

  /// Null until they come, and if there are none.
  const KernelFacts* facts_of(KernelRecord& kernel) const;
  [[nodiscard]] bool awaits_facts() const { return facts && facts->get() == nullptr; }
  /// Whether it may have state outside its buffers, as far as is known now.
  [[nodiscard]] bool may_have_variables() const;
};

/// A context's programs, and what they mean on each device of its chain.
class Programs {
 public:
  explicit Programs(const Chain& chain) : chain_(chain), analyser_(chain.back().open) {}

  std::shared_ptr<ProgramRecord> add(const Build& build);
  [[nodiscard]] const std::shared_ptr<ProgramRecord>& at(ProgramId program) const {
    return alive_.at(program);
  }
  void release(ProgramId program) { alive_.erase(program); }

  /// The build that gives a program, on that candidate, the meaning that it has on the first.
  [[nodiscard]] Build build_for(std::size_t candidate, const ProgramRecord& program) const;

  /// Learns the first device's macros. False if a stand-in has run the program with others.
  bool note_build(std::size_t candidate, const ProgramRecord& program, const BuildReport& report);

  /// Has the program analysed in the background.
  void request_facts(ProgramRecord& program);

  /// Those that were launched, and still matter.
  [[nodiscard]] std::vector<std::shared_ptr<ProgramRecord>> launched();

  /// Asks again for the facts of those whose analysis failed, as when its worker was killed.
  void retry_facts();

  /// Whether the facts of all those have come by the deadline.
  bool await_facts(Deadline deadline);

  /// Why one of those would not mean the same on a candidate. Their facts must have come.
  [[nodiscard]] std::optional<std::string> why_not_on(std::size_t candidate);

 private:
  [[nodiscard]] std::optional<std::string> why_not_on(std::size_t candidate,
                                                      const ProgramRecord& program) const;

  const Chain& chain_;
  DriverMacros macros_;
  Analyser analyser_;
  std::unordered_map<ProgramId, std::shared_ptr<ProgramRecord>> alive_;
  std::vector<std::weak_ptr<ProgramRecord>> all_;
  std::size_t prune_at_ = 0;
};

}  // namespace surefoot
