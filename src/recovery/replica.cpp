#include "recovery/replica.hpp"

#include <CL/cl.h>

#include <algorithm>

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

void Replica::submit(const Command& command, const Submission& how, Tag tag) {
  if (tag.purpose <= Purpose::entry) {
    backend_->submit(command, how);
  } else {
    Submission unseen = how;
    unseen.audience = tag.purpose == Purpose::witness ? Audience::nobody : Audience::journal;
    backend_->submit(command, unseen);
  }
  flights_[how.queue].push_back(
      {tag, std::holds_alternative<Launch>(command) || std::holds_alternative<Build>(command)});
  ++in_flight_;
  if (const auto* release = std::get_if<ReleaseProgram>(&command)) builds_.erase(release->program);
}

bool Replica::may_take_long() const {
  return std::ranges::any_of(flights_, [](const std::deque<Flight>& flights) {
    return std::ranges::any_of(flights, &Flight::may_take_long);
  });
}

void Replica::build(const std::shared_ptr<ProgramRecord>& program, QueueId queue, Tag tag) {
  Build command = programs_.build_for(candidate_, *program);
  if (rounds_up_) {
    auto source = std::make_shared<ProgramSource>(*command.source);
    source->stand_in.rounds_up = true;
    command.source = std::move(source);
  }
  submit(command, {.queue = queue}, tag);
  flights_[queue].back().builds = program;
  builds_[program->build.program].reset();
}

Result<bool> Replica::prepare(const std::shared_ptr<ProgramRecord>& program) {
  const auto found = builds_.find(program->build.program);
  if (found == builds_.end()) {
    build(program, QueueId::build, {});
    return false;
  }
  const Objection& objection = found->second;
  if (!objection || objection->empty()) return objection.has_value();
  return Error{Fault::device, CL_INVALID_PROGRAM_EXECUTABLE, *objection};
}

Result<std::optional<Replica::Step>> Replica::wait(Deadline deadline) {
  auto completion = backend_->wait(deadline);
  SUREFOOT_TRY(completion);
  if (!*completion) return std::nullopt;
  // A killed engine names the commands that it had begun. The journal runs them again like any
  // other.
  if (const auto& error = (*completion)->error; error && error->fault != Fault::caller)
    return *error;
  std::deque<Flight>& flights = flights_[(*completion)->queue];
  const Tag tag = flights.front().tag;
  if (flights.front().builds) note_build(*flights.front().builds, *(*completion)->build);
  flights.pop_front();
  --in_flight_;
  return Step{tag, std::move(**completion)};
}

void Replica::note_build(const ProgramRecord& program, const BuildReport& report) {
  const auto build = builds_.find(program.build.program);
  if (build == builds_.end()) return;
  if (report.status != CL_SUCCESS) {
    build->second =
        fmt::format("its program does not build there ({})", first_error_in(report.log));
  } else if (!programs_.note_build(candidate_, program, report)) {
    build->second = "its program has run with other macros than that driver's";
  } else {
    build->second = "";
  }
}

}  // namespace surefoot
