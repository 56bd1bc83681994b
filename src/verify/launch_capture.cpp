#include "verify/launch_capture.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "platform/machine.hpp"

namespace surefoot::verify {
namespace {

/// Before, after, the engine's result and that of a trial.
constexpr std::uint64_t copies = 4;

std::vector<Region> regions_of(const Launch& launch) {
  std::vector<BufferArgument> buffers;
  for (const Argument& argument : launch.arguments) {
    if (const auto* buffer = std::get_if<BufferArgument>(&argument)) buffers.push_back(*buffer);
  }
  std::ranges::sort(buffers, {}, [](const auto& b) { return std::pair(b.buffer, b.offset); });

  std::vector<Region> regions;
  for (const BufferArgument& next : buffers) {
    if (regions.empty() || regions.back().buffer != next.buffer ||
        regions.back().offset + regions.back().size <= next.offset) {
      regions.push_back({next.buffer, next.offset});
    }
    Region& region = regions.back();
    region.size = std::max(region.size, next.offset + next.size - region.offset);
  }
  return regions;
}

}  // namespace

Result<Evidence> Evidence::prepare(std::shared_ptr<const ProgramSource> source, Launch launch) {
  std::vector<Region> regions = regions_of(launch);
  std::uint64_t total = 0;
  for (const Region& region : regions) total += region.size;
  if (total > os::available_memory() / 2 / copies) {
    return make_error(Fault::caller, CL_OUT_OF_HOST_MEMORY,
                      "{} copies of its {} MiB of buffers would take over half of the free memory",
                      copies, total >> 20);
  }
  for (Region& region : regions) {
    for (HostMemory* copy : {&region.before, &region.after}) {
      auto memory = allocate_host_memory(region.size);
      SUREFOOT_TRY(memory);
      *copy = *std::move(memory);
    }
  }
  return Evidence{std::move(source), std::move(launch), std::move(regions)};
}

std::size_t Evidence::region_of(const BufferArgument& argument) const {
  const auto covers = [&](const Region& region) {
    return region.buffer == argument.buffer && argument.offset < region.offset + region.size;
  };
  return std::ranges::find_if(regions, covers) - regions.begin();
}

std::span<const std::byte> Evidence::outcome(const BufferArgument& argument) const {
  const Region& region = regions.at(region_of(argument));
  return {region.after.get() + (argument.offset - region.offset), argument.size};
}

}  // namespace surefoot::verify
