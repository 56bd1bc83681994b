#include "recovery/journal/element_map.hpp"

namespace surefoot {
namespace {

bool are_alike(ElementType one, ElementType other) {
  return one.kind == other.kind && one.size == other.size;
}

}  // namespace

void ElementMap::cut_at(std::uint64_t offset) {
  const auto part = parts_.upper_bound(offset);
  if (part == parts_.end() || part->second.begin >= offset) return;
  parts_.emplace_hint(part, offset, part->second);
  part->second.begin = offset;
}

void ElementMap::add(ByteRange range, ElementType element) {
  auto part = parts_.upper_bound(range.begin);
  if (part != parts_.end() && ByteRange{part->second.begin, part->first}.contains(range) &&
      are_alike(part->second.element, element)) {
    return;
  }
  cut_at(range.begin);
  cut_at(range.end);
  part = parts_.upper_bound(range.begin);
  std::uint64_t begin = range.begin;  // Of the bytes that get the type.
  while (part != parts_.end() && part->first <= range.end) {
    if (are_alike(part->second.element, element)) {
      part = parts_.erase(part);
      continue;
    }
    if (begin < part->second.begin)
      parts_.emplace_hint(part, part->second.begin, Part{begin, element});
    part->second.element = {};
    begin = (part++)->first;
  }
  if (begin < range.end) parts_.emplace_hint(part, range.end, Part{begin, element});
}

void ElementMap::remove(ByteRange range) {
  cut_at(range.begin);
  cut_at(range.end);
  parts_.erase(parts_.upper_bound(range.begin), parts_.upper_bound(range.end));
}

std::optional<ElementType> ElementMap::of(ByteRange range) const {
  std::optional<ElementType> found;
  for (auto part = parts_.upper_bound(range.begin);
       part != parts_.end() && part->second.begin < range.end; ++part) {
    if (found && !are_alike(*found, part->second.element)) return ElementType();
    found = part->second.element;
  }
  return found;
}

std::vector<ByteRange> ElementMap::split(ByteRange range) const {
  std::vector<ByteRange> pieces{range};
  std::optional<ElementType> last;
  for (auto part = parts_.upper_bound(range.begin);
       part != parts_.end() && part->second.begin < range.end; ++part) {
    const auto& [begin, element] = part->second;
    if (last && !are_alike(*last, element)) {
      pieces.back().end = begin;
      pieces.push_back({begin, range.end});
    }
    last = element;
  }
  return pieces;
}

}  // namespace surefoot
