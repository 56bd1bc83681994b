#include "recovery/checkpoint/shadows.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <cstring>

namespace surefoot {
namespace {

constexpr ProgramId comparing_program{~std::uint64_t{0}};
constexpr std::uint64_t tag_of_build = ~std::uint64_t{0};

// A page counts as unchanged only if it gets this launch's mark, so a driver that leaves out some
// of the work causes more to be saved and never less.
constexpr const char* comparing_source = R"(
kernel void surefoot_mark_equal_pages(global const uint4* buffer, global const uint4* shadow,
                                      global uint* marks, uint page_length, uint mark) {
  local uint differs;
  if (get_local_id(0) == 0) differs = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const size_t page = get_group_id(0) * (size_t)page_length;
  uint4 bits = 0;
  for (uint i = get_local_id(0); i < page_length; i += get_local_size(0)) {
    bits |= buffer[page + i] ^ shadow[page + i];
  }
  if ((bits.x | bits.y | bits.z | bits.w) != 0) atomic_or(&differs, 1u);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) marks[get_group_id(0)] = differs ? 0 : mark;
})";

const KernelFacts& comparing_facts() {
  static const KernelFacts facts{.name = "surefoot_mark_equal_pages",
                                 .parameters = {{false}, {false}, {true}, {false}, {false}}};
  return facts;
}

BufferId shadow_of(BufferId buffer) {
  return BufferId{static_cast<std::uint64_t>(buffer) | std::uint64_t{1} << 63};
}

BufferId marks_of(BufferId buffer) {
  return BufferId{static_cast<std::uint64_t>(buffer) | std::uint64_t{1} << 62};
}

bool is_most_of(std::uint64_t size, const std::vector<ByteRange>& ranges) {
  std::uint64_t bytes = 0;
  for (const ByteRange range : ranges) bytes += range.size();
  return bytes >= size / 4;
}

}  // namespace

Shadows::Shadows(Replica& replica, ChunkPool& pool, const JournalLimits& limits)
    : replica_(replica),
      limits_(limits),
      room_(replica.backend().device().get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) / 3 * 2),
      drain_(replica, pool) {}

std::uint64_t Shadows::size_of_marks(const Shadow& shadow) const {
  return shadow.size / limits_.page_size * sizeof shadow.mark;
}

void Shadows::submit(BufferId buffer, const Command& command, const Submission& how) {
  replica_.submit(command, how, {Replica::Purpose::shadow, static_cast<std::uint64_t>(buffer)});
  ++shadows_.at(buffer).in_flight;
  ++in_flight_;
}

void Shadows::prepare(const Changes& changes, std::uint64_t live_bytes) {
  if (is_refused_) return;
  for (const auto& [buffer, dirty] : changes.dirty_ranges()) {
    const std::uint64_t size = changes.size_of(buffer);
    if (size < limits_.chunk_size || !is_most_of(size, dirty) || shadows_.contains(buffer) ||
        live_bytes + bytes_ + size > room_) {
      continue;
    }
    const Shadow& shadow =
        shadows_[buffer] = {.size = size, .is_of_image = changes.is_image(buffer)};
    bytes_ += size;
    const Submission how{.queue = QueueId::checkpoint, .refusable = true};
    submit(buffer, Allocate{shadow_of(buffer), size}, how);
    submit(buffer, Allocate{marks_of(buffer), size_of_marks(shadow)}, how);
  }
  if (!shadows_.empty() && !std::exchange(is_kernel_asked_for_, true)) {
    drain_.prepare();
    const ProgramSource source{.units = {{comparing_source}}};
    replica_.submit(Build{comparing_program, std::make_shared<const ProgramSource>(source)},
                    {.queue = QueueId::build}, {Replica::Purpose::shadow, tag_of_build});
  }
}

bool Shadows::capture(BufferId buffer, const std::vector<ByteRange>& dirty, const Submission& how) {
  const auto found = shadows_.find(buffer);
  if (found == shadows_.end()) return false;
  Shadow& shadow = found->second;
  if (shadow.stage != Shadow::Stage::ready || shadow.is_orphan || !is_most_of(shadow.size, dirty)) {
    shadow.is_current = false;
    return false;
  }
  shadow.stage = Shadow::Stage::copying;
  shadow.dirty = dirty;
  if (shadow.captures_without_comparing != 0) {
    --shadow.captures_without_comparing;
  } else if (shadow.is_current && group_size_ != 0 && !shadow.is_of_image) {
    compare(buffer, shadow, how);
  }
  submit(buffer, Copy{buffer, {}, shadow_of(buffer), {}, {shadow.size}}, how);
  shadow.is_current = true;
  return true;
}

void Shadows::compare(BufferId buffer, Shadow& shadow, const Submission& how) {
  const std::uint64_t size = size_of_marks(shadow);
  auto marks = allocate_host_memory(size);
  if (!marks) return;
  shadow.marks = *std::move(marks);
  shadow.mark = shadow.mark % 0x7fffffff + 1;
  Launch launch{
      comparing_program,
      comparing_facts().name,
      {BufferArgument{buffer, 0, shadow.size}, BufferArgument{shadow_of(buffer), 0, shadow.size},
       BufferArgument{marks_of(buffer), 0, size},
       ValueArgument{bytes_of(static_cast<std::uint32_t>(limits_.page_size / 16))},
       ValueArgument{bytes_of(shadow.mark)}}};
  launch.grid.global[0] = size / sizeof shadow.mark * group_size_;
  launch.grid.local = {group_size_, 1, 1};
  Submission quiet = how;
  quiet.may_print = false;
  quiet.facts = &comparing_facts();
  submit(buffer, launch, quiet);
  submit(buffer, Read{marks_of(buffer), {}, {size}, shadow.marks}, how);
}

void Shadows::take(const Replica::Step& step) {
  if (step.tag.purpose == Replica::Purpose::drain) return drain_.take(step.tag.number);
  if (step.tag.number == tag_of_build) {
    constexpr std::uint64_t best_group = 256;
    const BuildReport& report = *step.completion.build;
    if (report.status == CL_SUCCESS && report.kernels.size() == 1) {
      group_size_ = std::min(best_group, report.kernels[0].max_group_size);
    }
    return;
  }
  const BufferId buffer{step.tag.number};
  Shadow& shadow = shadows_.at(buffer);
  if (step.completion.error) shadow.is_orphan = has_orphans_ = is_refused_ = true;
  --in_flight_;
  if (--shadow.in_flight == 0) end_stage(buffer, shadow);
}

void Shadows::end_stage(BufferId buffer, Shadow& shadow) {
  if (shadow.stage == Shadow::Stage::copying) {
    shadow.stage = Shadow::Stage::ready;
    drain_changed(buffer, shadow);
  } else if (shadow.is_orphan) {
    return;
  } else if (shadow.stage == Shadow::Stage::allocating) {
    // Drivers find the memory for a buffer only at its first use.
    shadow.stage = Shadow::Stage::touching;
    const Submission how{.queue = QueueId::checkpoint, .refusable = true};
    submit(buffer, Fill{shadow_of(buffer), 0, sizeof shadow.mark, Bytes(sizeof shadow.mark)}, how);
    submit(buffer, Fill{marks_of(buffer), 0, size_of_marks(shadow), Bytes(sizeof shadow.mark)},
           how);
  } else {
    shadow.stage = Shadow::Stage::ready;
    ready_bytes_ += shadow.size;
  }
}

void Shadows::drain_changed(BufferId buffer, Shadow& shadow) {
  RangeSet changed;
  for (const ByteRange range : shadow.dirty) changed.add(range);
  if (const HostMemory marks = std::exchange(shadow.marks, nullptr)) {
    for (std::uint64_t page = 0; page < shadow.size / limits_.page_size; ++page) {
      if (std::memcmp(marks.get() + page * sizeof shadow.mark, &shadow.mark, sizeof shadow.mark) !=
          0)
        continue;
      changed.remove({page * limits_.page_size, (page + 1) * limits_.page_size});
    }
    // Comparing takes as long as copying, and a buffer that changes all over tends to go on so.
    if (changed.bytes() > shadow.size / 4 * 3) shadow.captures_without_comparing = 7;
  }
  for (const ByteRange range : changed.ranges()) {
    for (const ByteRange part : split_at_chunks(range, limits_.chunk_size)) {
      drain_.add(shadow_of(buffer), buffer, part);
    }
  }
}

void Shadows::invalidate(BufferId buffer) {
  if (const auto found = shadows_.find(buffer); found != shadows_.end()) {
    found->second.is_current = false;
  }
}

void Shadows::note_free(BufferId buffer) {
  if (const auto found = shadows_.find(buffer); found != shadows_.end()) {
    found->second.is_orphan = has_orphans_ = true;
  }
}

bool Shadows::yield_to(std::uint64_t live_bytes, QueueId queue) {
  if (bytes_ == 0 || live_bytes + bytes_ <= room_) return true;
  if (!is_idle()) return false;
  for (auto& [buffer, shadow] : shadows_) shadow.is_orphan = true;
  release_orphans(queue);
  return true;
}

void Shadows::advance() {
  drain_.advance();
  if (has_orphans_ && is_idle()) release_orphans(QueueId::checkpoint);
}

void Shadows::release_orphans(QueueId queue) {
  has_orphans_ = false;
  std::erase_if(shadows_, [&](const auto& pair) {
    const auto& [buffer, shadow] = pair;
    if (!shadow.is_orphan) return false;
    replica_.submit(Free{shadow_of(buffer)}, {.queue = queue}, {});
    replica_.submit(Free{marks_of(buffer)}, {.queue = queue}, {});
    bytes_ -= shadow.size;
    ready_bytes_ -= shadow.stage == Shadow::Stage::ready ? shadow.size : 0;
    return true;
  });
}

}  // namespace surefoot
