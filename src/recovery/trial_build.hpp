#pragma once

#include <memory>
#include <vector>

#include "recovery/journal/programs.hpp"

namespace surefoot {

/// Finds out whether a program that one device refuses builds on another that the context can move
/// to.
class TrialBuild {
 public:
  /// Whether a build's outcome calls for a trial. Programs test for options by trying them, so an
  /// invalid one does not.
  [[nodiscard]] static bool is_called_for(const BuildReport& report);

  TrialBuild(const Chain& chain, Programs& programs, std::size_t refusing,
             std::shared_ptr<ProgramRecord> program, Seconds patience);

  /// The first other device's report of success, or null if there is none. Nothing if `deadline`
  /// comes first. `elapsed` is the time since the last call.
  std::optional<std::shared_ptr<const BuildReport>> run(Deadline deadline, Seconds elapsed);

 private:
  void try_next_device();

  const Chain& chain_;
  Programs& programs_;
  std::shared_ptr<ProgramRecord> program_;
  Seconds patience_;
  std::vector<std::size_t> untried_;
  std::unique_ptr<Backend> backend_;
  Seconds spent_{};
  bool has_begun_ = false;
};

}  // namespace surefoot
