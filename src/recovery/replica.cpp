#include "recovery/replica.hpp"

#include <CL/cl.h>

#include "support/overloaded.hpp"
#include "support/text.hpp"

namespace surefoot {
namespace {

std::string first_error_in(const std::string& log) {
  constexpr std::size_t longest = 300;
  const std::vector<std::string> lines = split(log, '\n');
  for (const std::string& line : lines) {
    if (lower_case(line).find("error") != std::string::npos) return line.substr(0, longest);
  }
  return lines.empty() ? "no log" : lines.front().substr(0, longest);
}

}  // namespace

Replica::Replica(const Journal& journal, std::size_t link, std::unique_ptr<Backend> backend)
    : journal_(journal), link_(link), backend_(std::move(backend)), next_(journal.begin()) {
  for (const Allocate& allocate : journal_.buffers_at_begin()) restore(allocate);
}

void Replica::submit(const Command& command, Purpose purpose, Timed timed) {
  Flight& flight = in_flight_.emplace_back(Flight{purpose});
  if (const auto* build = std::get_if<Build>(&command)) {
    flight.builds = build->program;
    builds_[build->program] = nullptr;
  }
  if (const auto* release = std::get_if<ReleaseProgram>(&command)) builds_.erase(release->program);
  backend_->submit(command, {.timed = timed, .alone = true});
}

void Replica::restore(const Allocate& allocate) {
  submit(allocate, Purpose::replay);
  const bool starts_as_zeros = backend_->device().shares_host_memory;
  for (const Command& command :
       journal_.image(allocate.buffer).restoring(allocate.buffer, starts_as_zeros)) {
    submit(command, Purpose::replay);
  }
}

bool Replica::prepare_next() {
  const JournalEntry& entry = journal_[next_];
  const auto* launch = std::get_if<Launch>(&entry.command);
  if (launch == nullptr) return true;
  const auto found = builds_.find(launch->program);
  if (found == builds_.end()) {
    submit(entry.program->build, Purpose::replay);
    return false;
  }
  const BuildReport* report = found->second.get();
  if (report != nullptr && report->status != CL_SUCCESS) {
    cannot_go_on_ = make_error(Fault::device, CL_INVALID_PROGRAM_EXECUTABLE,
                               "{}: its program does not build there ({})", describe(entry.command),
                               first_error_in(report->log));
  }
  return report != nullptr && !cannot_go_on_;
}

void Replica::feed_next() {
  const JournalEntry& entry = journal_[next_];
  if (next_++ < journal_.unreported()) {
    replay(entry);
  } else {
    submit(entry.command, Purpose::entry, entry.timed);
  }
}

void Replica::replay(const JournalEntry& entry) {
  for (const Write& write : entry.kept) submit(write, Purpose::replay);
  std::visit(Overloaded{
                 [](const Build&) {},
                 [](const Write&) {},
                 [](const Read&) {},
                 [&](const Allocate& allocate) { restore(allocate); },
                 [&](const auto&) { submit(entry.command, Purpose::replay); },
             },
             entry.command);
}

void Replica::read_for_checkpoint(const Read& read) {
  submit(read, Purpose::checkpoint);
}

Result<std::optional<Replica::Step>> Replica::wait(Deadline deadline) {
  if (!put_back_.empty()) {
    Step step = std::move(put_back_.front());
    put_back_.pop_front();
    return step;
  }
  if (in_flight_.empty()) {
    if (cannot_go_on_) return *cannot_go_on_;
    return std::nullopt;
  }
  auto completion = backend_->wait(deadline);
  SUREFOOT_TRY(completion);
  if (!*completion) return std::nullopt;
  const Flight flight = in_flight_.front();
  in_flight_.pop_front();
  if (flight.builds) {
    if (const auto build = builds_.find(*flight.builds); build != builds_.end()) {
      build->second = (*completion)->build;
    }
  }
  return Step{flight.purpose, std::move(**completion)};
}

}  // namespace surefoot
