#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "hal/backend.hpp"
#include "hal/program_facts.hpp"

namespace surefoot::verify {

/// A worker that checks use, one command at a time. It starts on first need, and again after any
/// failure.
class Session {
 public:
  using Open = std::function<Result<std::unique_ptr<Backend>>()>;

  struct BuiltProgram {
    ProgramId id{};
    std::shared_ptr<const BuildReport> report;
  };

  explicit Session(Open open) : open_(std::move(open)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { close(); }

  /// Until the next call, commands fail with Fault::timeout once they have taken `limit` in all,
  /// and with Fault::internal soon after `is_cancelled` says so.
  void begin(Seconds limit, std::function<bool()> is_cancelled);
  void extend(Seconds more) { time_left_ += more; }
  /// Frees the buffers, and the programs that were instrumented.
  void end();
  void close();

  Result<Completion> execute(const Command& command, Timed timed = Timed::no);
  /// Source that does not build is no error here. Recent programs are not built again.
  Result<BuiltProgram> build(const ProgramSource& source,
                             std::shared_ptr<const AnalysisRequest> instrument = {});
  /// Nothing if there are none for that kernel. Fails if the program means something else there.
  Result<std::optional<KernelFacts>> facts_of(const ProgramSource& source,
                                              const std::string& kernel);
  /// Gives the buffer its id, and memory that the host shares if the backend has that.
  Result<Allocate> allocate(Allocate buffer);

 private:
  Result<void> open();

  Open open_;
  std::unique_ptr<Backend> backend_;
  Seconds time_left_{};
  std::function<bool()> is_cancelled_;
  std::uint64_t last_id_ = 0;
  std::vector<std::pair<ProgramSource, BuiltProgram>> recent_;  // The oldest is first.
  std::vector<Command> releases_;
};

}  // namespace surefoot::verify
