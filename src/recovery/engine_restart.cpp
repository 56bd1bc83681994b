#include "recovery/engine_restart.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

#include "hal/program_facts.hpp"
#include "recovery/journal/range_set.hpp"
#include "support/log.hpp"
#include "support/overloaded.hpp"

namespace surefoot {
namespace {

constexpr int most_restarts_in_a_row = 6;

class RestartableEngine final : public Backend {
 public:
  RestartableEngine(Candidate engine, std::unique_ptr<Backend> first)
      : engine_(std::move(engine)), worker_(std::move(first)) {}

  [[nodiscard]] const DeviceInfo& device() const override { return engine_.device; }
  Result<HostMemory> shareable_memory(const Allocate& allocate) override {
    return current_worker()->shareable_memory(allocate);
  }
  [[nodiscard]] const KernelFacts* facts_of(const Launch& launch) const override {
    const auto program = programs_.find(launch.program);
    if (program == programs_.end() || !program->second.facts) return nullptr;
    return program->second.facts->find(launch.kernel);
  }
  void abandon() override {
    is_abandoned_ = true;
    current_worker()->abandon();
  }

  void submit(const Command& command, const Submission& how) override {
    if (failure_) return;
    Pending& pending = pending_[how.queue].emplace_back(Pending{++submitted_, command, how});
    pending.how.facts = nullptr;
    busy_.insert(how.queue);
    if (auto* allocate = std::get_if<Allocate>(&pending.command)) give_storage(*allocate);
    if (!death_) send(pending);
  }

  Result<std::optional<Completion>> wait(Deadline deadline) override {
    while (!failure_) {
      if (auto ended = has_losses_ && !death_ ? take_ended() : std::nullopt) return ended;
      auto next = worker_->wait(deadline);
      if (!next) {
        if (const auto restarted = restart(next.error()); !restarted) failure_ = restarted.error();
      } else if (!*next || take(**next)) {
        return next;
      }
    }
    return *failure_;
  }

 private:
  struct Pending {
    std::uint64_t number = 0;
    Command command;
    Submission how;
    /// Set if it is not with the worker: it has failed, or has ended behind one that did.
    std::optional<Completion> ending;
    bool has_lost_nothing = false;  ///< With `ending`.
  };

  struct KeptProgram {
    Build build;
    bool is_launched = false;
    bool has_lost_variables = false;
    std::shared_ptr<const ProgramFacts> facts;  ///< Asked for only after a death.
  };

  std::shared_ptr<Backend> current_worker() {
    const std::scoped_lock lock(mutex_);
    return worker_;
  }

  void give_storage(Allocate& allocate) {
    if (allocate.storage) return;
    if (auto storage = worker_->shareable_memory(allocate); storage && *storage) {
      allocate.storage = *std::move(storage);
      std::memset(allocate.storage.get(), 0, allocate.size);
    }
  }

  void send(Pending& pending) {
    if (has_losses_ && !passes_losses(pending)) return;
    worker_->submit(pending.command, pending.how);
  }

  /// A command that needs what was lost fails, and what it would have written is lost too.
  bool passes_losses(Pending& pending) {
    const auto* launch = std::get_if<Launch>(&pending.command);
    const KernelFacts* facts = launch != nullptr ? facts_of(*launch) : nullptr;
    std::vector<Access> all;
    accesses(pending.command, facts, all);
    const auto needs_lost = [&](const Access& access) {
      const auto lost = lost_.find(access.buffer);
      return (access.mode == AccessMode::read || access.mode == AccessMode::update) &&
             lost != lost_.end() && lost->second.overlaps(access.range);
    };
    const bool needs_variables = launch != nullptr &&
                                 programs_[launch->program].has_lost_variables &&
                                 (facts == nullptr || facts->uses_program_variables);
    const bool only_adds = std::holds_alternative<Write>(pending.command);
    if (!pending.ending &&
        (needs_variables || (!only_adds && std::ranges::any_of(all, needs_lost)))) {
      pending.ending = {
          .queue = pending.how.queue,
          .error = make_error(Fault::internal, CL_OUT_OF_RESOURCES,
                              "{}: it needs data that was lost with the CPU engine's worker",
                              describe(pending.command))};
    }
    for (const Access& access : all) {
      if (pending.ending && access.writes()) {
        lost_[access.buffer].add(access.range);
      } else if (access.mode == AccessMode::lifetime) {
        lost_.erase(access.buffer);
      } else if (access.mode == AccessMode::overwrite && lost_.contains(access.buffer)) {
        lost_[access.buffer].remove(access.range);
      }
    }
    return !pending.ending;
  }

  std::optional<Completion> take_ended() {
    for (const QueueId queue : busy_) {
      if (!pending_[queue].front().ending) continue;
      std::optional<Completion> completion = std::move(pending_[queue].front().ending);
      pop(queue);
      return completion;
    }
    return std::nullopt;
  }

  /// Returns whether the caller is to hear of it now.
  bool take(Completion& completion) {
    std::deque<Pending>& queue = pending_[completion.queue];
    Pending& pending = *std::ranges::find_if(queue, [](const Pending& one) { return !one.ending; });
    if (completion.error && completion.error->fault != Fault::caller) {
      death_ = completion.error;
      // A build is tried again, unless its source seems to be what kills the worker.
      const bool is_build = completion.build != nullptr;
      if (is_build && death_->fault != Fault::kernel && restarts_in_a_row_ < 1) return false;
      if (is_build) completion.error.reset();
      pending.has_lost_nothing = is_build;
      pending.ending = std::move(completion);
      has_losses_ = true;
      return false;
    }
    restarts_in_a_row_ = 0;
    if (const auto cause = std::exchange(unannounced_, std::nullopt)) {
      log(LogLevel::warn,
          "the CPU engine stopped while {}. The work goes on, with nothing lost, on a fresh "
          "worker.",
          *cause);
    }
    if (!completion.error) note_effect(pending.command, completion);
    if (&pending != &queue.front()) {
      pending.ending = std::move(completion);
      pending.has_lost_nothing = true;
      return false;
    }
    pop(completion.queue);
    return true;
  }

  void pop(QueueId queue) {
    pending_[queue].pop_front();
    if (pending_[queue].empty()) busy_.erase(queue);
  }

  void note_effect(const Command& command, const Completion& completion) {
    std::visit(Overloaded{
                   [&](const Allocate& allocate) { buffers_[allocate.buffer] = allocate; },
                   [&](const Free& free) { buffers_.erase(free.buffer); },
                   [&](const Build& build) {
                     if (completion.build->status == CL_SUCCESS) programs_[build.program] = {build};
                   },
                   [&](const ReleaseProgram& release) { programs_.erase(release.program); },
                   [&](const Launch& launch) { programs_[launch.program].is_launched = true; },
                   [](const auto&) {},
               },
               command);
  }

  Result<void> restart(const Error& cause) {
    const bool has_died =
        death_ || (cause.fault == Fault::internal && cause.code == CL_OUT_OF_RESOURCES);
    if (!has_died || is_abandoned_) return cause;
    death_.reset();
    Result<void> outcome = cause;
    while (!outcome && restarts_in_a_row_++ < most_restarts_in_a_row) outcome = start_worker();
    if (!outcome) return cause;

    std::vector<Pending*> all;
    for (const QueueId queue : busy_) {
      for (Pending& pending : pending_[queue]) all.push_back(&pending);
    }
    std::ranges::sort(all, {}, &Pending::number);
    bool has_lost = std::ranges::any_of(
        programs_, [](const auto& program) { return program.second.has_lost_variables; });
    for (Pending* pending : all) {
      if (pending->has_lost_nothing) continue;
      has_lost = has_lost || pending->ending;
      send(*pending);
    }
    if (has_lost) {
      log(LogLevel::warn,
          "the CPU engine stopped while {}. It has been restarted. What a running launch was "
          "writing is lost, as are "
          "program-scope variables, and commands that need them fail.",
          cause.message);
    } else if (!unannounced_) {
      unannounced_ = cause.message;
    }
    return {};
  }

  Result<void> start_worker() {
    auto fresh = engine_.open();
    SUREFOOT_TRY(fresh);
    {
      const std::scoped_lock lock(mutex_);
      worker_ = *std::move(fresh);
    }
    for (const auto& [id, allocate] : buffers_) SUREFOOT_TRY(run_whole(allocate));
    for (const QueueId queue : busy_) {
      for (const Pending& pending : pending_[queue]) {
        const auto* launch = std::get_if<Launch>(&pending.command);
        if (launch != nullptr && pending.ending) programs_[launch->program].is_launched = true;
      }
    }
    for (auto& [id, program] : programs_) {
      SUREFOOT_TRY(run_whole(program.build));
      if (!program.is_launched) continue;
      if (!program.facts) {
        const auto analysis = run_whole(Analyse{program.build.source});
        SUREFOOT_TRY(analysis);
        program.facts = analysis->facts;
      }
      program.has_lost_variables = program.facts->has_program_variables;
      has_losses_ = has_losses_ || program.has_lost_variables;
    }
    return {};
  }

  Result<Completion> run_whole(const Command& command) {
    auto completion = run(*worker_, command);
    if (completion && completion->error) return *completion->error;
    return completion;
  }

  const Candidate engine_;
  std::mutex mutex_;  // Other threads read `worker_`.
  std::shared_ptr<Backend> worker_;
  std::atomic<bool> is_abandoned_ = false;

  PerQueue<std::deque<Pending>> pending_;
  QueueSet busy_;
  std::uint64_t submitted_ = 0;
  std::unordered_map<BufferId, Allocate> buffers_;
  std::unordered_map<ProgramId, KeptProgram> programs_;

  std::optional<Error> death_;  // From the first word of it until the restart.
  int restarts_in_a_row_ = 0;
  std::optional<std::string> unannounced_;  // A restart, until a command has succeeded after it.
  bool has_losses_ = false;
  std::map<BufferId, RangeSet> lost_;
  std::optional<Error> failure_;
};

}  // namespace

Result<std::unique_ptr<Backend>> open_restartable(Candidate engine) {
  auto first = engine.open();
  SUREFOOT_TRY(first);
  return std::make_unique<RestartableEngine>(std::move(engine), *std::move(first));
}

}  // namespace surefoot
