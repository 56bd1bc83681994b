#include "backend/region.hpp"

#include <cstring>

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

void copy_box(std::byte* target, const Layout& to, const std::byte* source, const Layout& from,
              const Extent& extent) {
  for (std::uint64_t slice = 0; slice < extent.slices; ++slice) {
    for (std::uint64_t row = 0; row < extent.rows; ++row) {
      std::byte* out = target + to.offset + slice * to.slice_pitch + row * to.row_pitch;
      const std::byte* in = source + from.offset + slice * from.slice_pitch + row * from.row_pitch;
      if (out != in) std::memmove(out, in, extent.width);
    }
  }
}

}  // namespace surefoot
