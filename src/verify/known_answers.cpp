#include "verify/known_answers.hpp"

#include <array>

namespace surefoot::verify {
namespace {

constexpr const char* probe_kernel = "surefoot_known_answer";
constexpr const char* probe_source = R"(
kernel void surefoot_known_answer(global uint* out, uint seed) {
  uint hash = ((uint)get_global_id(0) + seed) * 2654435761u;
  out[get_global_id(0)] = (hash ^ hash >> 15) - (uint)((hash >> 22) * 1.5f + 0.25f);
})";
constexpr std::uint32_t probe_items = 256;
constexpr Seconds cost_of_probe{20e-6};
/// A program with fewer launches would spend more on our build than on them.
constexpr std::uint64_t launches_worth_a_build = 8;

/// Callers count their ids from 1, and checkpoints set the two highest bits.
constexpr std::uint64_t own_ids = std::uint64_t{1} << 61;

std::uint32_t answer_for(std::uint32_t item, std::uint32_t seed) {
  const std::uint32_t hash = (item + seed) * 2654435761U;
  return (hash ^ hash >> 15) - (hash >> 22) * 3 / 2;
}

}  // namespace

class KnownAnswers::Preparation final : public Check {
 public:
  Preparation() : Check({}) {}

  void take(const Completion& completion) override {
    has_built = completion.build && completion.build->status == 0;
    end();
  }

  bool has_built = false;
};

class KnownAnswers::Probe final : public Check, public std::enable_shared_from_this<Probe> {
 public:
  Probe(KnownAnswers& owner, StreamPoint since)
      : Check(since), owner_(owner), how_(owner.last_launch_), seed_(owner.seed_ += probe_items) {}

  void poll() override {
    if (commands_left_ != 0 || !owner_.preparation_->has_ended()) return;
    if (!owner_.preparation_->has_built) return end();
    // One buffer would tie the queues together.
    const BufferId buffer{own_ids + static_cast<std::uint64_t>(how_.queue)};
    if (!owner_.with_buffer_.contains(how_.queue)) {
      owner_.with_buffer_.insert(how_.queue);
      submit(Allocate{buffer, sizeof answers_});
    }
    submit(Launch{ProgramId{own_ids},
                  probe_kernel,
                  {BufferArgument{buffer, 0, sizeof answers_}, ValueArgument{bytes_of(seed_)}},
                  {.global = {probe_items, 1, 1}}});
    submit(Read{buffer,
                {},
                {sizeof answers_},
                HostMemory(shared_from_this(), reinterpret_cast<std::byte*>(answers_.data()))});
  }

  void take(const Completion& /*completion*/) override {
    if (--commands_left_ != 0) return;
    for (std::uint32_t item = 0; item < probe_items; ++item) {
      if (answers_[item] == answer_for(item, seed_)) continue;
      return end(
          Finding{fmt::format("running a kernel whose answer is known: its result is wrong: it has "
                              "{} at index {}, not {}",
                              answers_[item], item, answer_for(item, seed_))});
    }
    end();
  }

  bool holds(Seconds time) override {
    return commands_left_ != 0 || owner_.budget_.pay_for_waiting(time, true);
  }

 private:
  void submit(const Command& command) {
    ++commands_left_;
    owner_.stream_.submit_for(shared_from_this(), command, how_);
  }

  KnownAnswers& owner_;
  Submission how_;
  std::uint32_t seed_;
  unsigned commands_left_ = 0;
  std::array<std::uint32_t, probe_items> answers_{};
};

void KnownAnswers::note_launch(const Submission& how) {
  if (!first_unvouched_) first_unvouched_ = stream_.next(how);
  last_launch_.queue = how.queue;
  last_launch_.alone = how.alone;
  if (preparation_ || ++launches_ < launches_worth_a_build) return;
  preparation_ = std::make_shared<Preparation>();
  const auto source = std::make_shared<ProgramSource>();
  source->units.push_back({.text = probe_source});
  stream_.submit_for(preparation_, Build{ProgramId{own_ids}, source}, {.queue = QueueId::build});
}

std::shared_ptr<Check> KnownAnswers::precede_read(const Submission& how) {
  if (!first_unvouched_ || !preparation_ ||
      !budget_.afford_sample(Budget::known_answer, cost_of_probe)) {
    return nullptr;
  }
  const auto probe = std::make_shared<Probe>(*this, *std::exchange(first_unvouched_, std::nullopt));
  stream_.open(probe);
  probe->poll();
  // A read must not wait behind another queue's long kernel.
  return how.queue == last_launch_.queue ? probe : nullptr;
}

}  // namespace surefoot::verify
