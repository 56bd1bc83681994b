#include "verify/judge/launch_capture.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "hal/accesses.hpp"
#include "platform/machine.hpp"

namespace surefoot::verify {

LaunchCapture::LaunchCapture(std::shared_ptr<const ProgramSource> built_from, Launch captured,
                             const KernelFacts* facts)
    : source(std::move(built_from)), launch(std::move(captured)) {
  reachable = std::exchange(launch.reachable, nullptr);
  std::vector<Access> all;
  accesses(launch, facts, all);
  std::ranges::sort(all, {},
                    [](const Access& one) { return std::pair(one.buffer, one.range.begin); });
  for (const Access& next : all) {
    if (ranges.empty() || ranges.back().buffer != next.buffer ||
        ranges.back().offset + ranges.back().size <= next.range.begin) {
      ranges.push_back({next.buffer, next.range.begin});
    }
    CapturedRange& range = ranges.back();
    range.size = std::max(range.size, next.range.end - range.offset);
    range.may_change |= next.writes();
  }
}

std::uint64_t LaunchCapture::bytes() const {
  std::uint64_t total = 0;
  for (const CapturedRange& range : ranges) total += range.size * (range.may_change ? 2 : 1);
  return total;
}

Result<void> LaunchCapture::allocate() {
  // The engine has a copy for its result and one for perturbed runs, and a comparison its tables.
  const std::uint64_t needed = 3 * bytes();
  constexpr std::uint64_t surely_free = std::uint64_t{32} << 20;
  if (needed > surely_free && needed > os::available_memory() / 2) {
    return make_error(Fault::caller, CL_OUT_OF_HOST_MEMORY,
                      "{} MiB of copies of its buffers would take over half of the free memory",
                      needed >> 20);
  }
  for (CapturedRange& range : ranges) {
    auto before = allocate_host_memory(range.size);
    SUREFOOT_TRY(before);
    auto after = range.may_change ? allocate_host_memory(range.size) : before;
    SUREFOOT_TRY(after);
    range.before = *std::move(before);
    range.after = *std::move(after);
  }
  return {};
}

void LaunchCapture::advance_to(Stage stage) {
  stage_ = std::max(stage, stage_.load());
  stage_.notify_all();
}

bool LaunchCapture::await(Stage stage) const {
  for (Stage now = stage_; now < stage; now = stage_) stage_.wait(now);
  return !is_abandoned();
}

std::size_t LaunchCapture::range_index(const BufferArgument& memory) const {
  const auto covers = [&](const CapturedRange& range) {
    return range.buffer == memory.buffer && memory.offset < range.offset + range.size;
  };
  return std::ranges::find_if(ranges, covers) - ranges.begin();
}

Contents LaunchCapture::part_of(const std::byte* range, const BufferArgument& memory) const {
  return {range + (memory.offset - ranges.at(range_index(memory)).offset), memory.size};
}

Launch LaunchCapture::moved_to(std::span<const BufferId> buffers, std::uint64_t offset) const {
  Launch moved = launch;
  for (Argument& argument : moved.arguments) {
    const auto memory = memory_of(argument);
    if (!memory) continue;
    const std::size_t index = range_index(*memory);
    const auto place = [&](auto* which) {
      if (which == nullptr) return;
      which->buffer = buffers[index];
      which->offset += offset - ranges[index].offset;
    };
    place(std::get_if<BufferArgument>(&argument));
    place(std::get_if<ImageArgument>(&argument));
  }
  return moved;
}

Allocate LaunchCapture::allocation_for(std::size_t range, BufferId buffer) const {
  Allocate allocation{buffer, ranges[range].size};
  for (const Argument& argument : launch.arguments) {
    const auto memory = memory_of(argument);
    if (!memory || range_index(*memory) != range) continue;
    const auto* image = std::get_if<ImageArgument>(&argument);
    if (image == nullptr || image->shape.type == ImageType::image1d_buffer ||
        image->shape.extent().bytes() != allocation.size) {
      return {buffer, allocation.size};
    }
    allocation.image = image->shape;
  }
  return allocation;
}

}  // namespace surefoot::verify
