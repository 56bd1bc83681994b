#include "verify/launch_capture.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "platform/machine.hpp"

namespace surefoot::verify {
namespace {

/// Before, after, the engine's result and that of a perturbed run.
constexpr std::uint64_t copies = 4;

std::vector<CapturedRange> ranges_of(const Launch& launch) {
  std::vector<BufferArgument> buffers;
  for (const Argument& argument : launch.arguments) {
    if (const auto* buffer = std::get_if<BufferArgument>(&argument)) buffers.push_back(*buffer);
  }
  std::ranges::sort(buffers, {}, [](const auto& b) { return std::pair(b.buffer, b.offset); });

  std::vector<CapturedRange> ranges;
  for (const BufferArgument& next : buffers) {
    if (ranges.empty() || ranges.back().buffer != next.buffer ||
        ranges.back().offset + ranges.back().size <= next.offset) {
      ranges.push_back({next.buffer, next.offset});
    }
    CapturedRange& range = ranges.back();
    range.size = std::max(range.size, next.offset + next.size - range.offset);
  }
  return ranges;
}

}  // namespace

Result<LaunchCapture> LaunchCapture::prepare(std::shared_ptr<const ProgramSource> source,
                                             Launch launch) {
  if (std::ranges::any_of(launch.arguments, [](const Argument& argument) {
        return std::holds_alternative<ImageArgument>(argument);
      })) {
    return Error{Fault::caller, CL_INVALID_OPERATION, "it uses images"};
  }
  std::vector<CapturedRange> ranges = ranges_of(launch);
  std::uint64_t total = 0;
  for (const CapturedRange& range : ranges) total += range.size;
  if (total > os::available_memory() / 2 / copies) {
    return make_error(Fault::caller, CL_OUT_OF_HOST_MEMORY,
                      "{} copies of its {} MiB of buffers would take over half of the free memory",
                      copies, total >> 20);
  }
  for (CapturedRange& range : ranges) {
    for (HostMemory* copy : {&range.before, &range.after}) {
      auto memory = allocate_host_memory(range.size);
      SUREFOOT_TRY(memory);
      *copy = *std::move(memory);
    }
  }
  return LaunchCapture{std::move(source), std::move(launch), std::move(ranges)};
}

std::size_t LaunchCapture::range_index(const BufferArgument& argument) const {
  const auto covers = [&](const CapturedRange& range) {
    return range.buffer == argument.buffer && argument.offset < range.offset + range.size;
  };
  return std::ranges::find_if(ranges, covers) - ranges.begin();
}

std::span<const std::byte> LaunchCapture::outcome(const BufferArgument& argument) const {
  const CapturedRange& range = ranges.at(range_index(argument));
  return {range.after.get() + (argument.offset - range.offset), argument.size};
}

}  // namespace surefoot::verify
