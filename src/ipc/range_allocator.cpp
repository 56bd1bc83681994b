#include "ipc/range_allocator.hpp"

namespace surefoot {

std::optional<std::uint64_t> RangeAllocator::allocate(std::uint64_t size, std::uint64_t alignment) {
  // The tightest range may fail the alignment. One with room for any padding cannot.
  for (const std::uint64_t least : {size, size + alignment - 1}) {
    const auto fit = sizes_and_starts_.lower_bound({least, 0});
    if (fit == sizes_and_starts_.end()) break;
    const Range hole{fit->second, fit->first};
    const std::uint64_t start = (hole.start + alignment - 1) / alignment * alignment;
    if (start + size > hole.end()) continue;
    remove(hole);
    insert({hole.start, start - hole.start});
    insert({start + size, hole.end() - start - size});
    return start;
  }
  return std::nullopt;
}

RangeAllocator::Range RangeAllocator::free(Range range) {
  if (const auto after = size_by_start_.find(range.end()); after != size_by_start_.end()) {
    range.size += after->second;
    remove({after->first, after->second});
  }
  if (const auto next = size_by_start_.lower_bound(range.start); next != size_by_start_.begin()) {
    const Range before{std::prev(next)->first, std::prev(next)->second};
    if (before.end() == range.start) {
      remove(before);
      range = {before.start, before.size + range.size};
    }
  }
  insert(range);
  return range;
}

void RangeAllocator::remove(Range range) {
  size_by_start_.erase(range.start);
  sizes_and_starts_.erase({range.size, range.start});
}

void RangeAllocator::insert(Range range) {
  if (range.size == 0) return;
  size_by_start_.emplace(range.start, range.size);
  sizes_and_starts_.emplace(range.size, range.start);
}

}  // namespace surefoot
