#include "verify/reference_run.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <cstring>

#include "support/overloaded.hpp"
#include "support/running_time.hpp"

namespace surefoot::verify {
namespace {

/// Around each buffer and after each `local` argument, where a device may have anything.
constexpr std::uint64_t margin = std::uint64_t{64} << 10;
constexpr std::uint64_t local_margin = 1024;

}  // namespace

Result<Completion> ReferenceRun::execute(const Command& command) {
  engine_->submit(command, {});
  while (!cancelled_) {
    auto completion = engine_->wait(Clock::now() + RunningTime::period);
    SUREFOOT_TRY(completion);
    if (*completion) return std::move(**completion);
  }
  return Error{Fault::timeout, CL_OUT_OF_RESOURCES, "it was cancelled"};
}

Result<ReferenceRun::EngineProgram> ReferenceRun::build(
    ProgramSource source, std::shared_ptr<const AnalysisRequest> instrument) {
  const ProgramId id{++last_id_};
  const auto built =
      execute(Build{id, std::make_shared<ProgramSource>(std::move(source)), std::move(instrument)});
  SUREFOOT_TRY(built);
  return EngineProgram{id, built->build};
}

AnalysisRequest ReferenceRun::analysis_request() const {
  const std::vector<Argument>& arguments = capture_.launch.arguments;
  AnalysisRequest request{capture_.launch.kernel};
  const auto number_for = Overloaded{
      [&](const NullArgument&) { return request.arguments.size(); },
      [](const LocalArgument& local) { return local.size + local_margin; },
      [](const ImageArgument&) { return std::uint64_t{0}; },
      [](const SamplerArgument&) { return std::uint64_t{0}; },
      [](const ValueArgument& value) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, value.bytes.data(), std::min(sizeof bits, value.bytes.size()));
        return bits;
      },
      [&](const BufferArgument& buffer) -> std::uint64_t {
        const auto shares_memory = [&](const Argument& argument) {
          const auto* other = std::get_if<BufferArgument>(&argument);
          return other != nullptr && capture_.range_index(*other) == capture_.range_index(buffer);
        };
        return std::ranges::find_if(arguments, shares_memory) - arguments.begin();
      },
  };
  for (const Argument& argument : arguments) {
    request.arguments.push_back(std::visit(number_for, argument));
  }
  return request;
}

Result<Allocate> ReferenceRun::allocate(std::uint64_t size) {
  auto storage = engine_->shareable_memory(size);
  SUREFOOT_TRY(storage);
  if (!*storage) return Error{Fault::internal, CL_INVALID_DEVICE, "it shares no memory"};
  Allocate buffer{BufferId{++last_id_}, size, *std::move(storage)};
  SUREFOOT_TRY(execute(buffer));
  return buffer;
}

std::uint64_t ReferenceRun::offset_of(const BufferArgument& argument) const {
  return margin + argument.offset - capture_.ranges[capture_.range_index(argument)].offset;
}

Result<Launch> ReferenceRun::stage(Run run, ProgramId program, std::byte filler) {
  std::vector<Allocate>& buffers = buffers_.at(run);
  for (std::size_t index = 0; index < capture_.ranges.size(); ++index) {
    const CapturedRange& range = capture_.ranges[index];
    if (index == buffers.size()) {
      auto buffer = allocate(margin + range.size + margin);
      SUREFOOT_TRY(buffer);
      buffers.push_back(*std::move(buffer));
    }
    std::byte* at = std::fill_n(buffers[index].storage.get(), margin, filler);
    at = std::copy_n(range.before.get(), range.size, at);
    std::fill_n(at, margin, filler);
  }

  Launch launch = capture_.launch;
  launch.program = program;
  for (Argument& argument : launch.arguments) {
    if (auto* local = std::get_if<LocalArgument>(&argument)) local->size += local_margin;
    if (auto* buffer = std::get_if<BufferArgument>(&argument)) {
      *buffer = {buffers[capture_.range_index(*buffer)].buffer, offset_of(*buffer), buffer->size};
    }
  }
  return launch;
}

Result<void> ReferenceRun::run_plain(ProgramId program) {
  const auto launch = stage(plain, program, {});
  SUREFOOT_TRY(launch);
  SUREFOOT_TRY(execute(*launch));
  return {};
}

Result<MemorySet> ReferenceRun::run_perturbed(ProgramId program, const Perturbation& perturbation) {
  if (!shadow_.storage) {
    auto shadow = allocate(shadow_size);
    SUREFOOT_TRY(shadow);
    shadow_ = *std::move(shadow);
  }
  MemorySet raced_for = 0;
  std::memset(shadow_.storage.get(), 0, perturbation.traced != 0 ? shadow_size : sizeof raced_for);

  auto launch = stage(perturbed, program, static_cast<std::byte>(perturbation.filler));
  SUREFOOT_TRY(launch);
  for (const std::uint32_t field :
       {perturbation.filler, perturbation.mirrored, perturbation.traced, perturbation.seed}) {
    launch->arguments.emplace_back(ValueArgument{bytes_of(field)});
  }
  launch->arguments.emplace_back(ValueArgument{bytes_of(perturbation.noise)});
  launch->arguments.emplace_back(BufferArgument{shadow_.buffer, 0, shadow_size});
  SUREFOOT_TRY(execute(*launch));
  std::memcpy(&raced_for, shadow_.storage.get(), sizeof raced_for);
  return raced_for;
}

std::span<const std::byte> ReferenceRun::outcome(Run run, const BufferArgument& argument) const {
  const Allocate& buffer = buffers_.at(run).at(capture_.range_index(argument));
  return {buffer.storage.get() + offset_of(argument), argument.size};
}

bool ReferenceRun::wrote_out_of_bounds(const Perturbation& perturbation) const {
  const auto is_changed = [&](std::byte byte) {
    return byte != static_cast<std::byte>(perturbation.filler);
  };
  return std::ranges::any_of(buffers_[perturbed], [&](const Allocate& buffer) {
    const std::span bytes(buffer.storage.get(), buffer.size);
    return std::ranges::any_of(bytes.first(margin), is_changed) ||
           std::ranges::any_of(bytes.last(margin), is_changed);
  });
}

}  // namespace surefoot::verify
