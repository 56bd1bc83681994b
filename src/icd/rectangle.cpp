#include "icd/rectangle.hpp"

#include "icd/refusal.hpp"

namespace surefoot::icd {
namespace {

std::uint64_t multiply_add(std::uint64_t factor, std::uint64_t other_factor, std::uint64_t term) {
  std::uint64_t result = 0;
  const bool wraps = __builtin_mul_overflow(factor, other_factor, &result) ||
                     __builtin_add_overflow(result, term, &result);
  require(!wraps, CL_INVALID_VALUE, "the rectangle lies beyond any address");
  return result;
}

std::uint64_t start_of_row(const Layout& layout, const Extent& extent, std::uint64_t row) {
  return layout.offset + row / extent.rows * layout.slice_pitch +
         row % extent.rows * layout.row_pitch;
}

}  // namespace

Extent checked_extent(const std::size_t* region) {
  require(region != nullptr, CL_INVALID_VALUE, "the region is null");
  require(region[0] != 0 && region[1] != 0 && region[2] != 0, CL_INVALID_VALUE,
          "the region {} x {} x {} is empty", region[0], region[1], region[2]);
  return {region[0], region[1], region[2]};
}

Layout checked_layout(const std::size_t* origin, std::size_t row_pitch, std::size_t slice_pitch,
                      const Extent& extent) {
  require(origin != nullptr, CL_INVALID_VALUE, "an origin is null");
  if (row_pitch == 0) row_pitch = extent.width;
  require(row_pitch >= extent.width, CL_INVALID_VALUE, "a row pitch of {} is less than a row of {}",
          row_pitch, extent.width);
  const std::uint64_t slice = multiply_add(row_pitch, extent.rows, 0);
  if (slice_pitch == 0) slice_pitch = slice;
  require(slice_pitch >= slice && slice_pitch % row_pitch == 0, CL_INVALID_VALUE,
          "a slice pitch of {} is not {} or more whole rows of {}", slice_pitch, extent.rows,
          row_pitch);
  const std::uint64_t in_slice = multiply_add(origin[1], row_pitch, origin[0]);
  const Layout layout{multiply_add(origin[2], slice_pitch, in_slice), row_pitch, slice_pitch};
  require(end_of(layout, extent).has_value(), CL_INVALID_VALUE,
          "the rectangle lies beyond any address");
  return layout;
}

bool boxes_overlap(const Layout& first, const Layout& second, const Extent& extent) {
  if (*end_of(first, extent) <= second.offset || *end_of(second, extent) <= first.offset) {
    return false;
  }
  const std::uint64_t rows = extent.rows * extent.slices;
  for (std::uint64_t first_row = 0, second_row = 0; first_row < rows && second_row < rows;) {
    const std::uint64_t first_start = start_of_row(first, extent, first_row);
    const std::uint64_t second_start = start_of_row(second, extent, second_row);
    if (first_start + extent.width <= second_start) {
      ++first_row;
    } else if (second_start + extent.width <= first_start) {
      ++second_row;
    } else {
      return true;
    }
  }
  return false;
}

}  // namespace surefoot::icd
