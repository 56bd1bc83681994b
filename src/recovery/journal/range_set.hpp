#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "hal/accesses.hpp"

namespace surefoot {

/// An exact set of bytes. An operation costs the logarithm of the number of its ranges.
class RangeSet {
 public:
  void add(ByteRange range);
  void remove(ByteRange range);
  void clear() { *this = {}; }

  [[nodiscard]] bool empty() const { return bytes_ == 0; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] bool overlaps(ByteRange range) const;
  [[nodiscard]] bool contains(ByteRange range) const;

  /// In order. Those that are no more than `gap` apart are joined.
  [[nodiscard]] std::vector<ByteRange> ranges(std::uint64_t gap = 0) const;
  /// Its parts inside `range`, in order.
  [[nodiscard]] std::vector<ByteRange> within(ByteRange range) const;

 private:
  std::map<std::uint64_t, std::uint64_t> begins_;  // By end. No two ranges touch.
  std::uint64_t bytes_ = 0;
};

}  // namespace surefoot
