#include "ipc/staging_allocator.hpp"

#include <algorithm>

namespace surefoot {

std::optional<ByteRange> StagingAllocator::allocate(std::uint64_t size) {
  constexpr std::uint64_t alignment = 256;
  size = (size + alignment - 1) / alignment * alignment;
  const auto gap = std::ranges::find_if(free_, [&](ByteRange free) { return free.size() >= size; });
  if (gap == free_.end()) return std::nullopt;
  const ByteRange taken{gap->begin, gap->begin + size};
  gap->begin = taken.end;
  if (gap->size() == 0) free_.erase(gap);
  return taken;
}

void StagingAllocator::release(ByteRange range) {
  if (range.size() == 0) return;
  auto gap = std::ranges::lower_bound(free_, range.begin, {}, &ByteRange::end);
  if (gap == free_.end() || gap->begin > range.end) {
    free_.insert(gap, range);
    return;
  }
  *gap = gap->joined(range);
  if (const auto next = gap + 1; next != free_.end() && next->begin == gap->end) {
    gap->end = next->end;
    free_.erase(next);
  }
}

}  // namespace surefoot
