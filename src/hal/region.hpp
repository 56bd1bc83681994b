#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace surefoot {

/// The size of a box of bytes. A plain range is one row.
struct Extent {
  std::uint64_t width = 0;
  std::uint64_t rows = 1;
  std::uint64_t slices = 1;

  [[nodiscard]] std::uint64_t bytes() const { return width * rows * slices; }
  [[nodiscard]] bool is_one_row() const { return rows == 1 && slices == 1; }
};

/// Where a box lies in a block of memory. A pitch matters only if there are several rows or
/// slices; it is then never 0.
struct Layout {
  std::uint64_t offset = 0;
  std::uint64_t row_pitch = 0;
  std::uint64_t slice_pitch = 0;

  [[nodiscard]] std::uint64_t of_row(std::uint64_t row, std::uint64_t slice) const {
    return offset + row * row_pitch + slice * slice_pitch;
  }
  bool operator==(const Layout&) const = default;
};

/// The layout of `extent` with no gaps, from `offset` on.
[[nodiscard]] inline Layout packed(const Extent& extent, std::uint64_t offset = 0) {
  return {offset, extent.width, extent.width * extent.rows};
}

/// The offset just past the box's last byte, or nothing if the box is empty or that overflows.
[[nodiscard]] std::optional<std::uint64_t> end_of(const Layout& layout, const Extent& extent);

/// A part of a box that is itself a box.
struct Piece {
  std::uint64_t column = 0;
  std::uint64_t row = 0;
  std::uint64_t slice = 0;
  Extent extent;

  /// Where this piece lies, given where the whole box does.
  [[nodiscard]] Layout within(const Layout& whole) const {
    return {whole.of_row(row, slice) + column, whole.row_pitch, whole.slice_pitch};
  }
};

/// The next piece of `whole`, of at most `limit` bytes, after pieces of `done` bytes in all.
[[nodiscard]] Piece next_piece(const Extent& whole, std::uint64_t done, std::uint64_t limit);

/// Copies a box between two blocks of memory. A box that is copied onto itself is left alone.
void copy_box(std::byte* target, const Layout& to, const std::byte* source, const Layout& from,
              const Extent& extent);

}  // namespace surefoot
