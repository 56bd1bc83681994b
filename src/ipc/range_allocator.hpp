#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace surefoot {

/// A best-fit free list over offsets or addresses. Free ranges that touch are merged.
class RangeAllocator {
 public:
  struct Range {
    std::uint64_t start = 0;
    std::uint64_t size = 0;

    [[nodiscard]] std::uint64_t end() const { return start + size; }
  };

  /// The start of `size` bytes that were free, which is a multiple of `alignment`.
  [[nodiscard]] std::optional<std::uint64_t> allocate(std::uint64_t size, std::uint64_t alignment);

  /// Adds a range that is not free yet. Returns the free range that it is now a part of.
  Range free(Range range);

  /// Takes out a whole free range, as `free` has just returned it.
  void remove(Range range);

 private:
  void insert(Range range);

  std::map<std::uint64_t, std::uint64_t> size_by_start_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> sizes_and_starts_;
};

}  // namespace surefoot
