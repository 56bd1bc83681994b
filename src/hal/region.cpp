#include "hal/region.hpp"

#include <algorithm>

#include "support/copy.hpp"

namespace surefoot {

std::optional<std::uint64_t> end_of(const Layout& layout, const Extent& extent) {
  if (extent.width == 0 || extent.rows == 0 || extent.slices == 0) return std::nullopt;
  std::uint64_t rows = 0;
  std::uint64_t slices = 0;
  std::uint64_t end = 0;
  if (__builtin_mul_overflow(extent.rows - 1, layout.row_pitch, &rows) ||
      __builtin_mul_overflow(extent.slices - 1, layout.slice_pitch, &slices) ||
      __builtin_add_overflow(layout.offset, extent.width, &end) ||
      __builtin_add_overflow(end, rows, &end) || __builtin_add_overflow(end, slices, &end)) {
    return std::nullopt;
  }
  return end;
}

Piece next_piece(const Extent& whole, std::uint64_t done, std::uint64_t limit) {
  const std::uint64_t slice_bytes = whole.width * whole.rows;
  Piece piece{done % whole.width, done % slice_bytes / whole.width, done / slice_bytes};
  if (whole.width > limit) {
    piece.extent = {std::min(limit, whole.width - piece.column)};
  } else if (slice_bytes > limit) {
    piece.extent = {whole.width, std::min(limit / whole.width, whole.rows - piece.row)};
  } else {
    piece.extent = {whole.width, whole.rows,
                    std::min(limit / slice_bytes, whole.slices - piece.slice)};
  }
  return piece;
}

void copy_box(std::byte* target, const Layout& to, const std::byte* source, const Layout& from,
              const Extent& extent) {
  for (std::uint64_t slice = 0; slice < extent.slices; ++slice) {
    for (std::uint64_t row = 0; row < extent.rows; ++row) {
      copy_bytes(target + to.of_row(row, slice), source + from.of_row(row, slice), extent.width);
    }
  }
}

}  // namespace surefoot
