#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hal/accesses.hpp"

namespace surefoot {

/// Lends out ranges of a staging area, which come back in any order. The lowest place that fits is
/// taken, so small transfers keep to the same few pages.
class StagingAllocator {
 public:
  explicit StagingAllocator(std::uint64_t capacity) : free_{{0, capacity}} {}

  /// At least `size` bytes. Nothing if there is no room until some come back.
  [[nodiscard]] std::optional<ByteRange> allocate(std::uint64_t size);
  /// An empty range is ignored.
  void release(ByteRange range);

 private:
  std::vector<ByteRange> free_;  // In order, and never touching.
};

}  // namespace surefoot
