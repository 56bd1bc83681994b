#include "verify/judge/session.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "support/running_time.hpp"

namespace surefoot::verify {

void Session::begin(Seconds limit, std::function<bool()> is_cancelled) {
  time_left_ = limit;
  is_cancelled_ = std::move(is_cancelled);
}

void Session::end() {
  begin(Seconds(1), [] { return false; });
  for (const Command& release : std::exchange(releases_, {})) {
    if (!execute(release)) return;
  }
}

void Session::close() {
  if (backend_) backend_->abandon();
  backend_.reset();
  recent_.clear();
  releases_.clear();
}

Result<void> Session::open() {
  if (backend_) return {};
  auto opened = open_();
  SUREFOOT_TRY(opened);
  backend_ = *std::move(opened);
  return {};
}

Result<Completion> Session::execute(const Command& command, Timed timed) {
  SUREFOOT_TRY(open());
  backend_->submit(command, {.timed = timed, .alone = true});
  const auto outcome = [&]() -> Result<Completion> {
    for (RunningTime clock; time_left_ > Seconds();) {
      if (is_cancelled_()) return Error{Fault::internal, CL_OUT_OF_RESOURCES, "it was cancelled"};
      auto completion = backend_->wait(clock.next_look(no_deadline));
      time_left_ -= clock.lap();
      SUREFOOT_TRY(completion);
      if (!*completion) continue;
      if (const auto& error = (*completion)->error) return *error;
      return std::move(**completion);
    }
    return Error{Fault::timeout, CL_OUT_OF_RESOURCES, "it took too long"};
  }();
  if (!outcome) close();
  return outcome;
}

Result<Session::BuiltProgram> Session::build(const ProgramSource& source,
                                             std::shared_ptr<const AnalysisRequest> instrument) {
  constexpr std::size_t most_recent = 16;
  const bool is_plain = !instrument;
  const auto known = std::ranges::find(recent_, source, &decltype(recent_)::value_type::first);
  if (is_plain && known != recent_.end()) return known->second;

  const ProgramId id{++last_id_};
  const auto built =
      execute(Build{id, std::make_shared<ProgramSource>(source), std::move(instrument)});
  SUREFOOT_TRY(built);
  BuiltProgram program{id, built->build};
  if (!is_plain) {
    releases_.emplace_back(ReleaseProgram{id});
    return program;
  }
  if (recent_.size() == most_recent) {
    releases_.emplace_back(ReleaseProgram{recent_.front().second.id});
    recent_.erase(recent_.begin());
  }
  recent_.emplace_back(source, program);
  return program;
}

Result<std::optional<KernelFacts>> Session::facts_of(const ProgramSource& source,
                                                     const std::string& kernel) {
  const auto analysed = execute(Analyse{std::make_shared<ProgramSource>(source)});
  SUREFOOT_TRY(analysed);
  if (const std::string& reason = analysed->facts->why_not_on_engine; !reason.empty()) {
    return Error{Fault::kernel, CL_INVALID_PROGRAM_EXECUTABLE,
                 "it cannot run the program, as " + reason};
  }
  const KernelFacts* found = analysed->facts->find(kernel);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

Result<Allocate> Session::allocate(Allocate buffer) {
  SUREFOOT_TRY(open());
  auto storage = backend_->shareable_memory(buffer);
  SUREFOOT_TRY(storage);
  buffer.buffer = BufferId{++last_id_};
  buffer.storage = *std::move(storage);
  SUREFOOT_TRY(execute(buffer));
  releases_.emplace_back(Free{buffer.buffer});
  return buffer;
}

}  // namespace surefoot::verify
