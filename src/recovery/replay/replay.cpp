#include "recovery/replay/replay.hpp"

#include <CL/cl.h>

#include <algorithm>

namespace surefoot {
namespace {

using Agreement = Judgement::Agreement;
using Purpose = Replica::Purpose;
using State = JournalEntry::State;

constexpr std::size_t window = 256;
/// Of one piece. Each part takes a trip to the worker.
constexpr std::size_t most_parts_checked = 256;
/// Data that may vary in these ways says nothing of a kernel's meaning.
constexpr Variance unforeseeable = variance::order | variance::groups;
/// Work that a checkpoint has made needless is replayed, as evidence, for so long at most.
constexpr Seconds longest_evidence{10};

constexpr std::string_view of_a_read = "data that the program has read";
constexpr std::string_view of_a_checkpoint = "results that the program goes on from";
constexpr std::string_view of_a_witness = "the results of a kernel";
constexpr std::string_view of_printf = "what a kernel has printed";

/// How many of the values that differ may show another meaning. Where floats decide branches or
/// integers, rounding can flip a few values by any amount, and need not flip any the next time.
std::uint64_t suspects_in(const Difference& difference, Variance variance) {
  if ((variance & unforeseeable) != 0) return 0;
  if ((variance & variance::device) == 0) return difference.apart;
  return difference.far > difference.values / 100 ? difference.far : 0;
}

}  // namespace

Replay::Replay(const Journal& journal, Programs& programs, const Chain& chain,
               std::unique_ptr<Replica> replica, bool changes_driver)
    : journal_(journal),
      programs_(programs),
      chain_(chain),
      replica_(std::move(replica)),
      changes_driver_(changes_driver),
      has_variables_(std::ranges::any_of(programs.launched(), &ProgramRecord::may_have_variables)),
      next_(journal.begin()) {
  changes_.reset(journal);
  skips_until_ = changes_driver_ ? start_of_evidence() : last_full_checkpoint().value_or(0);
  for (const auto& program : programs.launched()) {
    for (const auto& [name, kernel] : program->kernels)
      has_earlier_launches_ |= kernel.is_past_replay;
  }
  // The compiler works while the buffers are restored. A failure shows at the program's launch.
  for (Sequence sequence = std::max(next_, skips_until_); sequence < journal.fed(); ++sequence) {
    if (journal[sequence].kernel != nullptr)
      std::ignore = replica_->prepare(journal[sequence].program);
  }
  for (const Allocate& allocate : journal.buffers_at_begin()) {
    restores_.emplace_back(allocate);
    restore(allocate);
  }
}

/// The position of the last full checkpoint that the replay has yet to pass. No checkpoint holds
/// program-scope variables, so with those there is none to skip to.
std::optional<Sequence> Replay::last_full_checkpoint() const {
  const auto& all = journal_.checkpoints();
  for (std::size_t index = all.size(); !has_variables_ && index > next_checkpoint_; --index) {
    if (all[index - 1].is_full) return all[index - 1].position;
  }
  return std::nullopt;
}

/// The position of the full checkpoint before the last one that saved anything.
Sequence Replay::start_of_evidence() const {
  Sequence start = 0;
  Sequence previous = 0;
  for (const Checkpoint& checkpoint : journal_.checkpoints()) {
    if (!checkpoint.is_full || has_variables_) continue;
    if (!checkpoint.saved.empty()) start = previous;
    previous = checkpoint.position;
  }
  return start;
}

Result<bool> Replay::run(Deadline deadline, Seconds elapsed) {
  stalled_ += elapsed;
  spent_ += elapsed;
  for (;; deadline = no_waiting, elapsed = {}) {
    if (opinion_) {
      auto is_heard = hear_second_opinion(deadline, elapsed);
      if (!is_heard || !*is_heard) return is_heard;
    }
    SUREFOOT_TRY(feed());
    if (replica_->in_flight() == 0) return true;
    auto step = replica_->wait(deadline);
    SUREFOOT_TRY(step);
    if (!*step) return false;
    stalled_ = {};
    SUREFOOT_TRY(take(std::move(**step)));
  }
}

void Replay::submit(const Command& command, Submission how, Replica::Tag tag) {
  how.queue = QueueId::context;
  how.alone = true;
  how.position = next_;
  replica_->submit(command, how, tag);
}

Result<void> Replay::feed() {
  while (!is_checking_ && replica_->in_flight() < window && checks_begun_ != last_check_) {
    if (!restores_.empty()) {
      submit(restores_.front(), {});
      restores_.pop_front();
    } else if (!checks_.empty()) {
      start_check();
      if (!is_checking_) SUREFOOT_TRY(end_check(false));
    } else {
      const auto goes_on = is_rerunning_ ? rerun_next() : replay_next();
      SUREFOOT_TRY(goes_on);
      if (!*goes_on) break;
    }
  }
  return {};
}

void Replay::restore(const Allocate& allocate) {
  const bool starts_as_zeros = replica_->backend().device().starts_as_zeros(allocate.size);
  for (Command& command : journal_.snapshot(allocate.buffer).restoring(starts_as_zeros)) {
    restores_.push_back(std::move(command));
  }
}

/// Returns whether it has got any further.
Result<bool> Replay::replay_next() {
  if (const Checkpoint* passed = std::exchange(passing_, nullptr)) changes_.note(*passed);
  if (changes_.tainted().bytes == 0 && !has_variables_) diverged_at_.reset();
  if (diverged_at_ || (spent_ > longest_evidence && !last_check_)) {
    skips_until_ = last_full_checkpoint().value_or(skips_until_);
  }
  const auto& checkpoints = journal_.checkpoints();
  const bool has_checkpoint_ahead = next_checkpoint_ < checkpoints.size();
  if (has_checkpoint_ahead && checkpoints[next_checkpoint_].position == next_) {
    SUREFOOT_TRY(pass_checkpoint(checkpoints[next_checkpoint_++]));
    return true;
  }
  if (next_ == journal_.fed()) {
    if (diverged_at_) return disagreement(*diverged_at_, false);
    if (replica_->in_flight() != 0) return false;
    is_rerunning_ = true;
    next_ = journal_.first_pending();
    return true;
  }
  const JournalEntry& entry = journal_[next_];
  const bool is_skipped =
      next_ < skips_until_ && entry.as<Allocate>() == nullptr && entry.as<Free>() == nullptr;
  if (entry.state == State::done && entry.kernel != nullptr) {
    has_earlier_launches_ = true;
    if (!is_skipped) {
      // A kernel might run wild on a state that is partly the original's and partly ours.
      if (diverged_at_ && !has_checkpoint_ahead) return disagreement(*diverged_at_, false);
      const auto is_built = replica_->prepare(entry.program);
      if (!is_built) return is_built.error().during("{}", describe(*entry.command));
      if (!*is_built) return false;
    }
  }
  if (entry.state == State::done && !is_skipped) replay(entry);
  ++next_;
  return true;
}

Result<void> Replay::pass_checkpoint(const Checkpoint& checkpoint) {
  const bool is_skipping = checkpoint.position <= skips_until_;
  if (is_skipping && !checkpoint.is_full) return {};
  passing_ = &checkpoint;
  for (const SavedRange& saved : checkpoint.saved) {
    if (is_skipping || diverged_at_ || (!changes_driver_ && !has_variables_)) {
      restores_.push_back(saved.restoring());
      continue;
    }
    HostMemory value = saved.contents ? saved.contents : zeros_;
    if (!value) {
      auto zeros = allocate_host_memory(journal_.pool().chunk_size());
      SUREFOOT_TRY(zeros);
      value = zeros_ = *std::move(zeros);
    }
    add_check({saved.buffer, {{saved.range.begin}, {saved.range.size()}, value}, of_a_checkpoint});
  }
  return {};
}

/// Data that was kept whole is compared type by type.
void Replay::add_check(const Check& check) {
  const KeptPiece& seen = check.seen;
  const ByteRange range = range_of(seen.in_buffer, seen.extent);
  const std::vector<ByteRange> parts = changes_.split_by_type(check.buffer, range);
  if (!seen.value || !seen.extent.is_one_row() || parts.size() == 1 ||
      parts.size() > most_parts_checked) {
    return checks_.push_back(check);
  }
  for (const ByteRange part : parts) {
    const HostMemory value(seen.value, seen.value.get() + (part.begin - range.begin));
    checks_.push_back({check.buffer,
                       {{part.begin}, {part.size()}, value},
                       check.origin,
                       check.was_kept_whole,
                       check.is_in_doubt});
  }
}

void Replay::replay(const JournalEntry& entry) {
  Submission how = entry.submission();
  how.timed = Timed::no;
  how.refusable = false;
  accesses(*entry.command, how.facts, accesses_);
  const std::span pieces = entry.record ? std::span(entry.record->pieces) : std::span<KeptPiece>();
  if (const auto* write = entry.as<Write>()) {
    for (const KeptPiece& piece : pieces) restores_.emplace_back(piece.restoring(write->buffer));
  } else if (const auto* read = entry.as<Read>()) {
    for (const KeptPiece& piece : pieces) {
      add_check({read->buffer, piece, of_a_read, entry.detail == Detail::value,
                 journal_.is_in_doubt(next_)});
    }
  } else if (entry.kernel != nullptr && entry.record && !entry.record->printed.empty() &&
             !last_check_) {
    printed_variance_ = changes_.variance_of(accesses_) |
                        (how.facts != nullptr ? how.facts->printed : variance::any);
    is_printed_in_doubt_ = journal_.is_in_doubt(next_);
    is_checking_ = true;
    submit(*entry.command, how, {Purpose::entry, next_});
  } else if (!entry.is_in_snapshot && entry.as<Build>() == nullptr &&
             entry.as<ReleaseProgram>() == nullptr) {
    submit(*entry.command, how);
    if (const auto* allocate = entry.as<Allocate>()) restore(*allocate);
  }
  changes_.note(entry, next_, accesses_);
  if (!entry.record || !changes_driver_) return;
  for (const auto& [buffer, range, contents] : entry.record->witnesses) {
    if ((changes_.contents(buffer, range).variance & unforeseeable) != 0) continue;
    checks_.push_back({buffer, {{range.begin}, {range.size()}, contents}, of_a_witness});
  }
}

Result<bool> Replay::rerun_next() {
  if (next_ == journal_.fed()) return false;
  const JournalEntry& entry = journal_[next_];
  if (entry.state != State::pending) return ++next_, true;
  if (entry.kernel != nullptr) {
    const auto is_built = replica_->prepare(entry.program);
    if (!is_built) return is_built.error().during("{}", describe(*entry.command));
    if (!*is_built) return false;
  }
  const Replica::Tag tag{Purpose::entry, endings_.size()};
  Ending& ending = endings_.emplace_back(Ending{next_++, {.queue = entry.queue}});
  if (entry.record && entry.record->refusal) {
    ending.completion.error = entry.record->refusal;
  } else if (entry.is_in_snapshot) {
    return true;
  } else if (const auto* write = entry.as<Write>()) {
    for (const KeptPiece& piece : entry.record->pieces) {
      submit(piece.restoring(write->buffer), {.timed = entry.timed}, tag);
    }
  } else if (const auto* read = entry.as<Read>()) {
    auto data = allocate_host_memory(read->extent.bytes());
    SUREFOOT_TRY(data);
    ending.data = *data;
    submit(Read{read->buffer, read->in_buffer, read->extent, *data, packed(read->extent)},
           entry.submission(), tag);
  } else if (entry.as<Build>() != nullptr) {
    replica_->build(entry.program, QueueId::build, tag);
  } else {
    submit(*entry.command, entry.submission(), tag);
    if (const auto* allocate = entry.as<Allocate>()) restore(*allocate);
  }
  return true;
}

Result<void> Replay::take(Replica::Step step) {
  if (step.tag.purpose == Purpose::check) return end_check(true);
  if (step.tag.purpose != Purpose::entry) return {};
  if (!is_rerunning_) {
    is_checking_ = false;
    const Judgement judgement = judge_printed(journal_[step.tag.number].record->printed,
                                              step.completion.printed, printed_variance_);
    has_compared_results_ |= judgement.agreement <= Agreement::close;
    return weigh(judgement, is_printed_in_doubt_ ? 0 : printed_variance_, of_printf);
  }
  Completion& completion = endings_[step.tag.number].completion;
  step.completion.queue = completion.queue;
  if (completion.start_ns != 0) step.completion.start_ns = completion.start_ns;
  completion = std::move(step.completion);
  return {};
}

void Replay::start_check() {
  const Check& check = checks_.front();
  // A second opinion reads back only the piece that it was asked about, which is its last check.
  is_checking_ = !last_check_ || checks_begun_ + 1 == last_check_;
  ++checks_begun_;
  if (!is_checking_) return;
  scratch_.resize(check.seen.extent.bytes());
  submit(Read{check.buffer, check.seen.in_buffer, check.seen.extent, borrowed(scratch_.data()),
              packed(check.seen.extent)},
         {}, {Purpose::check});
}

Result<void> Replay::end_check(bool has_read) {
  const Check check = std::move(checks_.front());
  checks_.pop_front();
  is_checking_ = false;
  const ByteRange range = range_of(check.seen.in_buffer, check.seen.extent);
  const Changes::Contents contents = changes_.contents(check.buffer, range);
  Judgement judgement{Agreement::unknown};
  if (has_read && !last_check_) {
    judgement = judge(check.seen, scratch_, contents);
    if (check.is_in_doubt && judgement.difference.drifted != 0)
      judgement.agreement = Agreement::none;
    has_compared_results_ |= contents.is_computed && judgement.agreement != Agreement::none;
    if (judgement.agreement == Agreement::by_samples && check.was_kept_whole) {
      judgement.agreement = Agreement::close;
    }
    if (check.origin != of_a_witness || contents.variance == 0) {
      SUREFOOT_TRY(weigh(judgement, check.is_in_doubt ? 0 : contents.variance, check.origin));
    } else if (judgement.agreement == Agreement::none && caveat_.empty()) {
      // The host has not seen a witness, so no harm is done if rounding makes it differ.
      caveat_ =
          "what the program had read is intact, but other results differ between the two "
          "devices, perhaps by rounding";
    }
    const std::uint64_t suspects = suspects_in(judgement.difference, contents.variance);
    if (judgement.agreement == Agreement::none && changes_driver_ && suspects != 0) {
      ask_second_opinion(check, contents.element, scratch_, suspects);
    }
  }
  if (check.origin == of_a_witness) return {};
  const bool is_exact = judgement.agreement == Agreement::exact;
  if (check.seen.value && !is_exact) restores_.emplace_back(check.seen.restoring(check.buffer));
  if ((check.seen.value || is_exact) && range.size() == check.seen.extent.bytes()) {
    changes_.note_kept(check.buffer, range);
  }
  return {};
}

Result<void> Replay::weigh(const Judgement& judgement, Variance variance, std::string_view origin) {
  const bool is_unordered = (variance & variance::order) != 0;
  if (judgement.agreement == Agreement::by_samples) {
    caveat_ =
        "what the program had read agrees with the replay, but some of it could be compared "
        "only by samples";
  } else if (judgement.agreement == Agreement::in_sum && origin == of_a_read) {
    caveat_ =
        "what the program had read is restored, and partial sums among it agree with the "
        "replay in their total";
  } else if (judgement.agreement == Agreement::unknown && !is_unordered) {
    caveat_ = "what a kernel had printed could not be compared with the replay";
  } else if (judgement.agreement == Agreement::none || judgement.agreement == Agreement::unknown) {
    if (variance == 0) return disagreement(origin, changes_driver_);
    diverged_at_ = diverged_at_.value_or(origin);
    if (changes_driver_) {
      caveat_ =
          "its state is restored exactly, but atomics or rounding keep the two devices' "
          "results from being compared";
    }
  }
  return {};
}

void Replay::ask_second_opinion(const Check& check, ElementType element, ByteView ours,
                                std::uint64_t suspects) {
  if (std::exchange(has_asked_opinion_, true)) return;
  auto engine = chain_.back().open();
  if (!engine) return;
  auto replica = std::make_unique<Replica>(programs_, chain_.size() - 1, *std::move(engine));
  replica->round_upwards();
  opinion_ = {std::make_unique<Replay>(journal_, programs_, chain_, std::move(replica), true),
              check, element, comparable_part(check.seen, ours), suspects};
  opinion_->replay->last_check_ = checks_begun_;
}

/// True once this replay may go on.
Result<bool> Replay::hear_second_opinion(Deadline deadline, Seconds elapsed) {
  const auto has_ended = opinion_->replay->run(deadline, elapsed);
  stalled_ = opinion_->replay->stalled();
  if (has_ended && !*has_ended) return false;
  const SecondOpinion opinion = std::move(*opinion_);
  opinion_.reset();
  if (!has_ended || opinion.replay->checks_begun_ != checks_begun_) return true;
  const Bytes theirs = comparable_part(opinion.check.seen, opinion.replay->scratch_);
  const KeptPiece& seen = opinion.check.seen;
  const ByteView original = seen.value ? ByteView(seen.value.get(), theirs.size()) : seen.samples;
  const std::uint64_t moved = std::min(compare_values(opinion.ours, theirs, opinion.element).apart,
                                       compare_values(original, theirs, opinion.element).apart);
  if (8 * moved >= opinion.suspects) return true;
  return disagreement(opinion.check.origin, true);
}

Error Replay::disagreement(std::string_view origin, bool is_of_meaning) {
  has_disagreed_ = true;
  const char* meaning = journal_.is_in_doubt(next_) ? "so that may have been wrong too"
                        : is_of_meaning             ? "so the program does not mean the same there"
                                        : "which depends on the order of work-items or on rounding";
  return make_error(Fault::device, CL_OUT_OF_RESOURCES, "replaying the work: it differs in {}, {}",
                    origin, meaning);
}

std::string Replay::caveat(bool was_device_right) const {
  if (caveat_.empty() && was_device_right && changes_driver_ && has_earlier_launches_ &&
      !has_compared_results_) {
    return "its state is restored, but no earlier result was at hand to show that the two "
           "devices compute the same";
  }
  return std::string(caveat_);
}

}  // namespace surefoot
