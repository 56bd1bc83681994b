#include "hal/accesses.hpp"

#include <algorithm>
#include <limits>

#include "hal/footprint.hpp"
#include "hal/program_facts.hpp"
#include "support/overloaded.hpp"

namespace surefoot {
namespace {

AccessMode mode_of_writing(const Layout& layout, const Extent& extent) {
  const bool has_gaps = range_of(layout, extent).size() != extent.bytes();
  return has_gaps ? AccessMode::update : AccessMode::overwrite;
}

template <typename Transfer>
ByteRange host_range(const Transfer& transfer) {
  const auto base = reinterpret_cast<std::uintptr_t>(transfer.host.get());
  const ByteRange range = range_of(transfer.in_host, transfer.extent);
  return {base + range.begin, base + range.end};
}

void add_launch(const Launch& launch, const KernelFacts* facts, std::vector<Access>& found) {
  const bool is_known = facts != nullptr && facts->parameters.size() == launch.arguments.size();
  for (std::uint32_t index = 0; index < launch.arguments.size(); ++index) {
    const auto memory = memory_of(launch.arguments[index]);
    if (!memory) continue;
    const auto* image = std::get_if<ImageArgument>(&launch.arguments[index]);
    const bool writes = image != nullptr ? image->access != ImageAccess::read_only
                                         : !is_known || facts->parameters[index].may_write;
    found.push_back({memory->buffer,
                     {memory->offset, memory->offset + memory->size},
                     writes ? AccessMode::update : AccessMode::read,
                     index});
  }
  if (!launch.reachable) return;
  const bool is_narrowed = is_known && !launch.reachable->is_declared;
  if (is_narrowed && !facts->follows_pointers) return;
  const bool writes = !is_narrowed || facts->elsewhere.may_write;
  for (const BufferArgument& memory : launch.reachable->buffers) {
    found.push_back({memory.buffer,
                     {memory.offset, memory.offset + memory.size},
                     writes ? AccessMode::update : AccessMode::read,
                     static_cast<std::uint32_t>(launch.arguments.size())});
  }
}

}  // namespace

ByteRange range_of(const Layout& layout, const Extent& extent) {
  return {layout.offset, end_of(layout, extent).value_or(layout.offset)};
}

void accesses(const Command& command, const KernelFacts* facts, std::vector<Access>& found) {
  constexpr ByteRange whole{0, std::numeric_limits<std::uint64_t>::max()};
  const auto reads = [&](BufferId buffer, const Layout& layout, const Extent& extent) {
    found.push_back({buffer, range_of(layout, extent), AccessMode::read});
  };
  const auto writes = [&](BufferId buffer, const Layout& layout, const Extent& extent) {
    found.push_back({buffer, range_of(layout, extent), mode_of_writing(layout, extent)});
  };
  found.clear();
  std::visit(
      Overloaded{
          [&](const Allocate& c) { found.push_back({c.buffer, whole, AccessMode::lifetime}); },
          [&](const Free& c) { found.push_back({c.buffer, whole, AccessMode::lifetime}); },
          [&](const Write& c) { writes(c.buffer, c.in_buffer, c.extent); },
          [&](const Read& c) { reads(c.buffer, c.in_buffer, c.extent); },
          [&](const Copy& c) {
            reads(c.source, c.in_source, c.extent);
            writes(c.target, c.in_target, c.extent);
          },
          [&](const Fill& c) { writes(c.buffer, {c.offset}, {c.size}); },
          [&](const Launch& c) { add_launch(c, facts, found); },
          [](const auto& /*concerns programs only*/) {},
      },
      command);
}

ByteRange replaced_by(const Command& command, const KernelFacts* facts, std::span<const Access> all,
                      const Access& access) {
  if (std::ranges::count(all, access.buffer, &Access::buffer) != 1) return {};
  if (access.mode == AccessMode::overwrite || access.mode == AccessMode::lifetime)
    return access.range;
  const auto* launch = std::get_if<Launch>(&command);
  if (launch == nullptr || facts == nullptr ||
      facts->parameters.size() != launch->arguments.size() ||
      access.parameter == launch->arguments.size()) {
    return {};
  }
  return footprint(*launch, access.parameter, facts->parameters[access.parameter].sure_stores);
}

std::optional<Access> host_access(const Command& command) {
  if (const auto* write = std::get_if<Write>(&command)) {
    return Access{{}, host_range(*write), AccessMode::read};
  }
  if (const auto* read = std::get_if<Read>(&command)) {
    return Access{{}, host_range(*read), AccessMode::update};
  }
  return std::nullopt;
}

}  // namespace surefoot
