#pragma once

#include <memory>
#include <vector>

#include "recovery/candidate.hpp"
#include "recovery/limits.hpp"

namespace surefoot {

/// Finds out whether a program that one device refuses builds on a later one.
class TrialBuild {
 public:
  /// Whether a build's outcome calls for a trial. Programs test for options by trying them, so an
  /// invalid one does not.
  [[nodiscard]] static bool is_called_for(const BuildReport& report);

  TrialBuild(const std::vector<Candidate>& chain, std::size_t refusing_link, Build build,
             Completion refusal, Seconds patience);

  /// The first later device's success, else the refusal. Nothing if `deadline` comes first.
  /// `elapsed` is the time since the last call.
  std::optional<Completion> run(Deadline deadline, Seconds elapsed);

 private:
  void try_next_device();

  Build build_;
  Completion refusal_;
  Seconds patience_;
  std::vector<const Candidate*> untried_;
  std::unique_ptr<Backend> backend_;
  Seconds spent_{};
};

}  // namespace surefoot
