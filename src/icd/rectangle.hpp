#pragma once

#include <cstddef>

#include "hal/region.hpp"

// The boxes of the clEnqueue*Rect calls. What is not valid is refused with CL_INVALID_VALUE.
namespace surefoot::icd {

[[nodiscard]] Extent checked_extent(const std::size_t* region);

/// Fills in pitches that are 0. In the result rows follow each other in memory, and `end_of` has a
/// value.
[[nodiscard]] Layout checked_layout(const std::size_t* origin, std::size_t row_pitch,
                                    std::size_t slice_pitch, const Extent& extent);

/// Whether two boxes in one block of memory share a byte. Interleaved rows do not.
[[nodiscard]] bool boxes_overlap(const Layout& first, const Layout& second, const Extent& extent);

}  // namespace surefoot::icd
