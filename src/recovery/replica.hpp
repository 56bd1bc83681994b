#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <unordered_map>

#include "hal/backend.hpp"
#include "recovery/journal.hpp"

namespace surefoot {

/// One backend working through the journal, from its checkpoint on. Programs are built only when a
/// launch needs them. Replaying never touches the caller's memory, and is never heard of.
class Replica {
 public:
  enum class Purpose {
    replay,      ///< It brings the device up to date.
    entry,       ///< It is an entry that has not been reported.
    checkpoint,  ///< It came from `read_for_checkpoint`.
  };

  struct Step {
    Purpose purpose = Purpose::replay;
    Completion completion;
  };

  /// Submits the checkpoint. `link` is the device's place in the chain.
  Replica(const Journal& journal, std::size_t link, std::unique_ptr<Backend> backend);

  [[nodiscard]] std::size_t link() const { return link_; }
  /// The first entry that has not been fed.
  [[nodiscard]] Sequence next() const { return next_; }
  [[nodiscard]] std::size_t in_flight() const { return in_flight_.size(); }

  /// Whether the next entry can be fed. If it launches a program that is not built here, this
  /// starts the build; if that fails, so does `wait`, with CL_INVALID_PROGRAM_EXECUTABLE.
  bool prepare_next();
  void feed_next();
  void skip_next() { ++next_; }
  void read_for_checkpoint(const Read& read);

  /// As Backend::wait.
  Result<std::optional<Step>> wait(Deadline deadline);

  /// Has `wait` return these again, before any others.
  void put_back(std::deque<Step> steps) { put_back_ = std::move(steps); }

  /// Since its last step, which its owner counts.
  Seconds stalled{};

 private:
  struct Flight {
    Purpose purpose;
    std::optional<ProgramId> builds;
  };

  void submit(const Command& command, Purpose purpose, Timed timed = Timed::no);
  void restore(const Allocate& allocate);
  void replay(const JournalEntry& entry);

  const Journal& journal_;
  std::size_t link_;
  std::unique_ptr<Backend> backend_;
  Sequence next_;
  std::deque<Flight> in_flight_;
  std::unordered_map<ProgramId, std::shared_ptr<const BuildReport>> builds_;  // Null while running.
  std::deque<Step> put_back_;
  std::optional<Error> cannot_go_on_;
};

}  // namespace surefoot
