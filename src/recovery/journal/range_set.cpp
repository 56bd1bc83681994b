#include "recovery/journal/range_set.hpp"

#include <algorithm>

namespace surefoot {

void RangeSet::add(ByteRange range) {
  if (range.size() == 0 || contains(range)) return;
  for (auto next = begins_.lower_bound(range.begin);
       next != begins_.end() && next->second <= range.end; next = begins_.erase(next)) {
    range = range.joined({next->second, next->first});
    bytes_ -= next->first - next->second;
  }
  begins_[range.end] = range.begin;
  bytes_ += range.size();
}

void RangeSet::remove(ByteRange range) {
  while (range.size() != 0 && overlaps(range)) {
    const auto first = begins_.upper_bound(range.begin);
    const ByteRange old{first->second, first->first};
    begins_.erase(first);
    bytes_ -= old.size();
    if (old.begin < range.begin) add({old.begin, range.begin});
    if (range.end < old.end) add({range.end, old.end});
  }
}

bool RangeSet::overlaps(ByteRange range) const {
  const auto first = begins_.upper_bound(range.begin);
  return first != begins_.end() && first->second < range.end;
}

bool RangeSet::contains(ByteRange range) const {
  const auto first = begins_.lower_bound(range.end);
  return first != begins_.end() && first->second <= range.begin;
}

std::vector<ByteRange> RangeSet::ranges(std::uint64_t gap) const {
  std::vector<ByteRange> all;
  for (const auto& [end, begin] : begins_) {
    if (!all.empty() && begin - all.back().end <= gap) {
      all.back().end = end;
    } else {
      all.push_back({begin, end});
    }
  }
  return all;
}

std::vector<ByteRange> RangeSet::within(ByteRange range) const {
  std::vector<ByteRange> parts;
  for (auto next = begins_.upper_bound(range.begin);
       next != begins_.end() && next->second < range.end; ++next) {
    parts.push_back({std::max(next->second, range.begin), std::min(next->first, range.end)});
  }
  return parts;
}

}  // namespace surefoot
