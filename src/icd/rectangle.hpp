#pragma once

#include <cstddef>

#include "hal/accesses.hpp"
#include "hal/region.hpp"

// The boxes of the clEnqueue*Rect calls. What is not valid is refused with CL_INVALID_VALUE.
namespace surefoot::icd {

[[nodiscard]] Extent checked_extent(const std::size_t* region);

/// Fills in pitches that are 0. In the result rows follow each other in memory, and `end_of` has a
/// value.
[[nodiscard]] Layout checked_layout(const std::size_t* origin, std::size_t row_pitch,
                                    std::size_t slice_pitch, const Extent& extent);

/// Makes a Read or Write one range if neither side has gaps. That is copied by several threads, or
/// from pinned memory not at all.
template <typename Transfer>
[[nodiscard]] Transfer with_rows_joined(Transfer transfer) {
  const std::uint64_t bytes = transfer.extent.bytes();
  if (range_of(transfer.in_buffer, transfer.extent).size() == bytes &&
      range_of(transfer.in_host, transfer.extent).size() == bytes) {
    transfer.extent = {bytes};
    transfer.in_buffer = packed(transfer.extent, transfer.in_buffer.offset);
    transfer.in_host = packed(transfer.extent, transfer.in_host.offset);
  }
  return transfer;
}

/// Whether two boxes in one block of memory share a byte. Interleaved rows do not.
[[nodiscard]] bool boxes_overlap(const Layout& first, const Layout& second, const Extent& extent);

}  // namespace surefoot::icd
