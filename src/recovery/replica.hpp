#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <unordered_map>

#include "hal/backend.hpp"
#include "recovery/journal/programs.hpp"

namespace surefoot {

/// One worker on one candidate, with the context's buffers and the programs that it has needed so
/// far. It remembers what each command in flight is for.
class Replica {
 public:
  enum class Purpose : std::uint8_t {
    upkeep,   ///< Nobody needs to hear of it.
    entry,    ///< One of the journal's.
    check,    ///< A replay compares what it brings.
    witness,  ///< A Read of a launch's results, for a replay to compare.
    save,     ///< A Read for a checkpoint.
    shadow,   ///< It makes or fills a shadow buffer.
    drain,    ///< A Read from one.
  };

  struct Tag {
    Purpose purpose = Purpose::upkeep;
    std::uint64_t number = 0;  ///< Its submitter's own.
  };

  struct Step {
    Tag tag;
    Completion completion;
  };

  Replica(Programs& programs, std::size_t candidate, std::unique_ptr<Backend> backend)
      : programs_(programs), candidate_(candidate), backend_(std::move(backend)) {}

  [[nodiscard]] std::size_t candidate() const { return candidate_; }
  [[nodiscard]] const Backend& backend() const { return *backend_; }
  [[nodiscard]] std::size_t in_flight() const { return in_flight_; }

  /// Whether a launch or a build is in flight. Those may rightly take any time, and a driver that
  /// is blocked behind one cannot report other commands either.
  [[nodiscard]] bool may_take_long() const;

  /// From now on, the programs that it builds round floats upwards. Only the engine can.
  void round_upwards() { rounds_up_ = true; }

  /// Builds of the context's programs go through `build`.
  void submit(const Command& command, const Submission& how, Tag tag);
  void build(const std::shared_ptr<ProgramRecord>& program, QueueId queue, Tag tag);

  /// Whether a program can be launched. The first call starts its build if need be. If that fails,
  /// so does this, with CL_INVALID_PROGRAM_EXECUTABLE.
  Result<bool> prepare(const std::shared_ptr<ProgramRecord>& program);

  /// As Backend::wait.
  Result<std::optional<Step>> wait(Deadline deadline);

 private:
  struct Flight {
    Tag tag;
    bool may_take_long = false;
    std::shared_ptr<ProgramRecord> builds;
  };

  /// Nothing while the build runs, and an empty text if it has succeeded.
  using Objection = std::optional<std::string>;

  void note_build(const ProgramRecord& program, const BuildReport& report);

  Programs& programs_;
  std::size_t candidate_;
  std::unique_ptr<Backend> backend_;
  bool rounds_up_ = false;
  PerQueue<std::deque<Flight>> flights_;
  std::size_t in_flight_ = 0;
  std::unordered_map<ProgramId, Objection> builds_;
};

}  // namespace surefoot
