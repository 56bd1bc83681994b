#include "verify/checked_stream.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <thread>

namespace surefoot::verify {
namespace {

/// How often checks that run elsewhere are looked at, while something waits for them.
constexpr std::chrono::microseconds between_looks{200};

}  // namespace

void CheckedStream::submit(const Command& command, const Submission& how) {
  backend_.submit(command, how);
  ++queues_[last_queue_ = how.queue].submitted;
  ++serial_;
  position_ = std::max(position_, how.position);
  ++callers_;
  if (std::holds_alternative<Read>(command)) {
    mark_last().audience = how.audience;
  } else if (how.may_print && std::holds_alternative<Launch>(command)) {
    mark_last();
  }
}

CheckedStream::Mark& CheckedStream::mark_last() {
  Queue& queue = queues_[last_queue_];
  if (queue.marks.empty() || queue.marks.back().number != queue.submitted) {
    queue.marks.push_back({.number = queue.submitted, .serial = serial_});
  }
  return queue.marks.back();
}

void CheckedStream::hold_last(std::shared_ptr<Check> check, bool only_if_printed) {
  mark_last().holds.push_back({std::move(check), only_if_printed});
}

void CheckedStream::submit_for(std::shared_ptr<Check> check, const Command& command,
                               const Submission& beside) {
  backend_.submit(command, {.queue = beside.queue,
                            .refusable = beside.refusable,
                            .alone = beside.alone,
                            .may_print = false});
  Queue& queue = queues_[beside.queue];
  queue.marks.push_back({++queue.submitted, true, std::move(check)});
  ++own_;
}

Result<std::optional<Completion>> CheckedStream::wait(Deadline deadline) {
  while (true) {
    if (!open_.empty()) SUREFOOT_TRY(look_at_checks());
    if (!held_.empty() && !must_wait(held_.front())) {
      Completion completion = release(std::move(held_.front()));
      held_.pop_front();
      return completion;
    }
    Deadline until = callers_ != 0 ? deadline : no_waiting;
    if (!held_.empty() && until != no_waiting)
      until = std::min(until, Clock::now() + between_looks);
    if (callers_ + own_ != held_.size()) {
      auto next = backend_.wait(until);
      SUREFOOT_TRY(next);
      if (*next) {
        if (auto completion = route(std::move(**next))) return completion;
        continue;
      }
    } else if (until != no_waiting) {
      std::this_thread::sleep_until(until);
    }
    if (until == deadline || callers_ == 0) return std::nullopt;
  }
}

std::optional<Completion> CheckedStream::route(Completion completion) {
  Queue& queue = queues_[completion.queue];
  const std::uint64_t number = ++queue.reported;
  const bool is_marked = !queue.marks.empty() && queue.marks.front().number == number;
  if (!is_marked && (held_.empty() || completion.build)) return --callers_, std::move(completion);
  Mark mark;
  if (is_marked) {
    mark = std::move(queue.marks.front());
    queue.marks.pop_front();
  }
  if (mark.is_own) {
    --own_;
    if (mark.owner) mark.owner->take(completion);
    return std::nullopt;
  }
  for (const Hold& hold : mark.holds) {
    if (completion.error && hold.check->followed == mark.serial) hold.check->note_refusal();
  }
  if (!completion.printed.empty()) mark.audience = Audience::program;
  std::erase_if(mark.holds, [&](const Hold& hold) {
    return hold.only_if_printed && completion.printed.empty();
  });
  if (held_.empty() && mark.holds.empty()) return release({std::move(completion), std::move(mark)});
  if (held_.empty()) waiting_.lap();
  held_.push_back({std::move(completion), std::move(mark)});
  return std::nullopt;
}

bool CheckedStream::must_wait(const Held& held) {
  Seconds unpaid = waiting_.lap();
  return std::ranges::any_of(held.mark.holds, [&](const Hold& hold) {
    return !hold.check->has_ended() && hold.check->holds(std::exchange(unpaid, {}));
  });
}

Completion CheckedStream::release(Held held) {
  const Mark& mark = held.mark;
  std::uint64_t& last = last_shown_.at(static_cast<std::size_t>(mark.audience));
  last = std::max(last, mark.serial);
  for (const Hold& hold : mark.holds) {
    const bool is_seen = mark.audience == Audience::program;
    hold.check->reach =
        std::max(hold.check->reach, is_seen ? Doubt::Reach::program : Doubt::Reach::host);
  }
  --callers_;
  return std::move(held.completion);
}

Result<void> CheckedStream::look_at_checks() {
  for (const auto& check : open_) {
    if (!check->has_ended()) check->poll();
    if (check->finding()) return fail(*check);
  }
  std::erase_if(open_, [](const auto& check) { return check->has_ended(); });
  return {};
}

Error CheckedStream::fail(const Check& check) {
  const auto has_shown = [&](Audience audience, const StreamPoint& since) {
    return last_shown_.at(static_cast<std::size_t>(audience)) >= since.serial;
  };
  const auto may_have_escaped = [&](const Check& one) {
    if (one.followed == one.since().serial) return one.reach != Doubt::Reach::device;
    return has_shown(Audience::program, one.since()) || has_shown(Audience::journal, one.since());
  };
  const bool was_seen = check.followed != 0 && check.reach == Doubt::Reach::program;
  bool has_escaped = may_have_escaped(check);
  StreamPoint since = check.since();
  const Finding& finding = check.finding().value();
  if (const auto& alike = finding.first_alike; alike && alike->serial < since.serial) {
    since = *alike;
    has_escaped =
        has_escaped || has_shown(Audience::program, since) || has_shown(Audience::journal, since);
  }
  // An earlier check that is still open may be about to fail too.
  for (const auto& other : open_) {
    if (other->has_ended() || other->since().serial >= since.serial) continue;
    has_escaped = has_escaped || may_have_escaped(*other);
    since = other->since();
  }
  doubt_ = {since.position,
            was_seen      ? Doubt::Reach::program
            : has_escaped ? Doubt::Reach::host
                          : Doubt::Reach::device,
            finding.is_curable, finding.message};
  Error error{Fault::wrong_result, CL_OUT_OF_RESOURCES, finding.message};
  if (has_escaped && has_shown(Audience::program, since)) {
    error.message +=
        fmt::format("; the results that the program has read in the last {:.2f} s are in doubt",
                    Seconds(Clock::now() - since.time).count() + 0.005);
  }
  return error;
}

}  // namespace surefoot::verify
