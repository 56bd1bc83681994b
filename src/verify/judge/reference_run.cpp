#include "verify/judge/reference_run.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <cstring>

namespace surefoot::verify {
namespace {

/// Around each buffer and after each `local` argument, where a device may have anything.
constexpr std::uint64_t margin = std::uint64_t{64} << 10;
constexpr std::uint64_t local_margin = 1024;

Grid with_local_size(Grid grid, const KernelInfo& kernel) {
  if (!grid.local && kernel.required_group_size[0] != 0) grid.local = kernel.required_group_size;
  if (grid.local) return grid;
  std::uint64_t room = std::clamp<std::uint64_t>(kernel.max_group_size, 1, 256);
  grid.local.emplace();
  for (unsigned axis = 0; axis < 3; ++axis) {
    std::uint64_t size = room;
    while (grid.global[axis] % size != 0) --size;
    (*grid.local)[axis] = size;
    room /= size;
  }
  return grid;
}

std::uint64_t groups_in(const Grid& grid) {
  std::uint64_t groups = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    groups *= (grid.global[axis] - 1) / grid.local.value_or(grid.global)[axis] + 1;
  }
  return groups;
}

/// How many small blocks of a range differ from what they held before, among a bounded number.
double changed_blocks(const CapturedRange& range, const std::byte* after) {
  constexpr std::uint64_t block = 32;
  constexpr std::uint64_t most_blocks = 1 << 17;
  const std::uint64_t step = block * (range.size / block / most_blocks | 1);
  std::uint64_t count = 0;
  for (std::uint64_t at = 0; at + block <= range.size; at += step)
    count += std::memcmp(range.before.get() + at, after + at, block) != 0 ? 1 : 0;
  return static_cast<double>(count);
}

}  // namespace

ReferenceRun::ReferenceRun(const LaunchCapture& capture, Session& engine, ProgramId program,
                           const KernelInfo& kernel, std::uint64_t seed)
    : capture_(capture),
      engine_(engine),
      program_(program),
      grid_(with_local_size(capture.launch.grid, kernel)),
      sampler_(groups_in(grid_), seed) {}

AnalysisRequest ReferenceRun::analysis_request() const {
  const std::vector<Argument>& arguments = capture_.launch.arguments;
  AnalysisRequest request{capture_.launch.kernel};
  for (const Argument& argument : arguments) {
    std::uint64_t number = request.arguments.size();
    if (const auto* local = std::get_if<LocalArgument>(&argument)) {
      number = local->size + local_margin;
    } else if (const auto* value = std::get_if<ValueArgument>(&argument)) {
      number = 0;
      std::memcpy(&number, value->bytes.data(), std::min(sizeof number, value->bytes.size()));
    } else if (const auto* buffer = std::get_if<BufferArgument>(&argument)) {
      const auto shares_memory = [&](const Argument& earlier) {
        const auto* other = std::get_if<BufferArgument>(&earlier);
        return other != nullptr && capture_.range_index(*other) == capture_.range_index(*buffer);
      };
      number = std::ranges::find_if(arguments, shares_memory) - arguments.begin();
    }
    request.arguments.push_back(number);
  }
  return request;
}

Result<Launch> ReferenceRun::stage(Run run, ProgramId program, std::byte filler) {
  std::vector<Allocate>& buffers = buffers_.at(run);
  std::vector<BufferId> ids;
  for (const CapturedRange& range : capture_.ranges) {
    const bool is_new = ids.size() == buffers.size();
    if (is_new) {
      auto buffer = engine_.allocate({.size = margin + range.size + margin});
      SUREFOOT_TRY(buffer);
      if (!buffer->storage) return Error{Fault::internal, CL_INVALID_DEVICE, "it shares no memory"};
      buffers.push_back(*std::move(buffer));
    }
    const Allocate& buffer = buffers[ids.size()];
    std::byte* contents = std::fill_n(buffer.storage.get(), margin, filler);
    if (is_new || range.may_change) std::copy_n(range.before.get(), range.size, contents);
    std::fill_n(contents + range.size, margin, filler);
    ids.push_back(buffer.buffer);
  }
  Launch launch = capture_.moved_to(ids, margin);
  launch.program = program;
  launch.grid = grid_;
  for (Argument& argument : launch.arguments) {
    if (auto* local = std::get_if<LocalArgument>(&argument)) local->size += local_margin;
  }
  return launch;
}

Result<void> ReferenceRun::run_next() {
  if (buffers_[plain].empty()) {
    auto launch = stage(plain, program_, {});
    SUREFOOT_TRY(launch);
    plain_launch_ = *std::move(launch);
    // This only compiles the kernel, whose time says nothing of the groups'.
    plain_launch_.grid.part.emplace();
    SUREFOOT_TRY(engine_.execute(plain_launch_));
  }
  plain_launch_.grid.part = sampler_.next();
  const auto ran = engine_.execute(plain_launch_, Timed::yes);
  SUREFOOT_TRY(ran);
  spent_ += std::chrono::nanoseconds(ran->end_ns - ran->start_ns);
  return {};
}

Result<void> ReferenceRun::sample(Seconds time) {
  while (!is_whole() && spent_ < (sampler_.has_been_everywhere() ? time : 8 * time)) {
    SUREFOOT_TRY(run_next());
  }
  return {};
}

Result<bool> ReferenceRun::complete_within(Seconds time) {
  if (is_whole() || time_for_all() - spent_ > time) return false;
  while (!is_whole()) SUREFOOT_TRY(run_next());
  return true;
}

bool ReferenceRun::accounts_for_device() const {
  // A fair sample may well miss fewer changes than this.
  constexpr double fewest_due = 8;
  for (std::size_t index = 0; !is_whole() && index < capture_.ranges.size(); ++index) {
    const CapturedRange& range = capture_.ranges[index];
    if (!range.may_change || range.may_be_unset) continue;
    const double due = sampler_.share() * changed_blocks(range, range.after.get());
    if (due >= fewest_due &&
        4 * changed_blocks(range, buffers_[plain][index].storage.get() + margin) < due) {
      return false;
    }
  }
  return true;
}

Result<bool> ReferenceRun::account_for_device(Seconds time) {
  while (!accounts_for_device()) {
    if (spent_ >= time) return false;
    SUREFOOT_TRY(sample(std::min(time, 2 * spent_ + Seconds(1e-3))));
  }
  return true;
}

Result<MemorySet> ReferenceRun::run_perturbed(ProgramId program, const Perturbation& perturbation) {
  if (!shadow_.storage) {
    auto shadow = engine_.allocate({.size = shadow_size});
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
  const std::uint64_t groups = sampler_.groups();
  std::vector<GroupRange> parts = sampler_.dealt();
  if (perturbation.mirrored != 0) {
    std::ranges::reverse(parts);
    for (GroupRange& part : parts) part = {groups - part.end, groups - part.begin};
  }
  for (const GroupRange& part : parts) {
    launch->grid.part = part;
    SUREFOOT_TRY(engine_.execute(*launch));
  }
  std::memcpy(&raced_for, shadow_.storage.get(), sizeof raced_for);
  return raced_for;
}

Result<bool> ReferenceRun::run_whole_within(Seconds time) {
  if (time_for_all() > time) return false;
  auto launch = stage(perturbed, program_, {});
  SUREFOOT_TRY(launch);
  launch->grid.part = {0, sampler_.groups()};
  SUREFOOT_TRY(engine_.execute(*launch));
  return true;
}

Result<void> ReferenceRun::run_ungrouped() {
  auto launch = stage(perturbed, program_, {});
  SUREFOOT_TRY(launch);
  launch->grid.local = {1, 1, 1};
  SUREFOOT_TRY(engine_.execute(*launch));
  return {};
}

Contents ReferenceRun::outcome(Run run, const BufferArgument& memory) const {
  const Allocate& buffer = buffers_.at(run).at(capture_.range_index(memory));
  return capture_.part_of(buffer.storage.get() + margin, memory);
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
