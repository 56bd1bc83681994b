#include "verify/verifier.hpp"

#include "verify/known_answers.hpp"
#include "verify/launch_checks.hpp"
#include "verify/transfer_checks.hpp"

namespace surefoot::verify {
namespace {

bool is_transfer(const Command& command) {
  return std::holds_alternative<Write>(command) || std::holds_alternative<Read>(command) ||
         std::holds_alternative<Copy>(command) || std::holds_alternative<Fill>(command);
}

class Verifier final : public BackendDecorator {
 public:
  Verifier(std::unique_ptr<Backend> backend, Setup setup)
      : BackendDecorator(std::move(backend)),
        setup_(std::move(setup)),
        budget_(Budget::of_process(setup_.settings.verify == Verification::thorough)) {
    if (setup_.verdicts->has_erred_lately()) budget_.raise_alarm();
  }

  void submit(const Command& command, const Submission& how) override {
    if (failure_) return;
    if (const auto* launch = std::get_if<Launch>(&command);
        launch != nullptr && how.audience == Audience::program) {
      if (const auto allowed = launches_.precede(*launch, how); !allowed) {
        known_fault_ = {how.position, Doubt::Reach::device, false, allowed.error().message};
        failure_ = allowed.error();
        return;
      }
      known_answers_.note_launch(how);
      stream_.submit(command, how);
    } else if (is_transfer(command)) {
      submit_transfer(command, how);
    } else if (const auto* build = std::get_if<Build>(&command)) {
      stream_.submit(launches_.add_program(*build), how);
    } else {
      note_lifetime(command);
      stream_.submit(command, how);
    }
    launches_.follow(command, how);
    transfers_.follow(how);
    if (!unset_.empty()) note_use(command);
  }

  Result<std::optional<Completion>> wait(Deadline deadline) override {
    // The commands before a launch that is known to be wrong still complete.
    if (failure_ && (!known_fault_ || !stream_.has_callers_work())) return stop(*failure_);
    auto next = stream_.wait(deadline);
    if (!next) {
      known_fault_.reset();
      return stop(next.error());
    }
    if (*next && (*next)->build) launches_.learn_macros(*(*next)->build);
    return next;
  }

  [[nodiscard]] bool has_own_work() const override { return !failure_ && stream_.has_own_work(); }

  [[nodiscard]] const Doubt* doubt() const override {
    const std::optional<Doubt>& doubt = known_fault_ ? known_fault_ : stream_.doubt();
    return doubt ? &*doubt : nullptr;
  }

  void abandon() override {
    launches_.abandon();
    if (!std::exchange(is_stopped_, true)) inner_->abandon();
  }

 private:
  void submit_transfer(const Command& transfer, const Submission& how) {
    const bool shows_data = std::holds_alternative<Read>(transfer) &&
                            how.audience != Audience::nobody && !how.refusable;
    auto probe = shows_data ? known_answers_.precede_read(how) : nullptr;
    transfers_.precede(transfer, how);
    stream_.submit(transfer, how);
    if (probe) stream_.hold_last(std::move(probe));
  }

  /// A driver has given a buffer its memory once something has been written there, or launched.
  void note_use(const Command& command) {
    accesses(command, nullptr, accesses_);
    for (const Access& access : accesses_) {
      if (access.writes() && access.mode != AccessMode::lifetime) unset_.erase(access.buffer);
    }
  }

  void note_lifetime(const Command& command) {
    if (const auto* allocate = std::get_if<Allocate>(&command)) {
      if (!device().starts_as_zeros(allocate->size)) unset_.insert(allocate->buffer);
    } else if (const auto* free = std::get_if<Free>(&command)) {
      unset_.erase(free->buffer);
    } else if (const auto* release = std::get_if<ReleaseProgram>(&command)) {
      launches_.release_program(release->program);
    }
  }

  /// Commands in flight must not touch host memory once the caller has the error.
  Error stop(Error error) {
    failure_ = error;
    if (error.fault == Fault::wrong_result) {
      budget_.raise_alarm();
      abandon();
    }
    launches_.abandon();
    return error;
  }

  const Setup setup_;
  Budget& budget_;
  std::unordered_set<BufferId> unset_;
  std::vector<Access> accesses_;
  CheckedStream stream_{*inner_};
  KnownAnswers known_answers_{stream_, budget_};
  TransferChecks transfers_{stream_, budget_, *setup_.verdicts, unset_};
  LaunchChecks launches_{setup_, stream_, budget_, unset_};
  std::optional<Error> failure_;
  std::optional<Doubt> known_fault_;
  bool is_stopped_ = false;
};

}  // namespace

std::unique_ptr<Backend> with_verification(std::unique_ptr<Backend> backend, Setup setup) {
  return std::make_unique<Verifier>(std::move(backend), std::move(setup));
}

}  // namespace surefoot::verify
