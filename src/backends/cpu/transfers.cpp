#include "backends/cpu/transfers.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace surefoot::engine {
namespace {

/// Less than this is copied sooner than another thread wakes.
constexpr std::uint64_t grain_bytes = std::uint64_t{512} << 10;

Layout moved(const Layout& layout, std::uint64_t slice, std::uint64_t row, std::uint64_t byte) {
  return {layout.offset + slice * layout.slice_pitch + row * layout.row_pitch + byte,
          layout.row_pitch, layout.slice_pitch};
}

}  // namespace

void copy_in_parallel(ThreadPool& pool, std::byte* target, const Layout& to,
                      const std::byte* source, const Layout& from, const Extent& extent) {
  if (extent.bytes() == 0) return;
  if (extent.is_one_row()) {
    pool.share(0, extent.width, grain_bytes,
               [&](unsigned, std::uint64_t first, std::uint64_t last) {
                 copy_box(target, moved(to, 0, 0, first), source, moved(from, 0, 0, first),
                          {last - first});
               });
    return;
  }
  const auto copy_rows = [&](unsigned, std::uint64_t first, std::uint64_t last) {
    while (first < last) {
      const std::uint64_t slice = first / extent.rows;
      const std::uint64_t row = first % extent.rows;
      const std::uint64_t rows = std::min(last - first, extent.rows - row);
      copy_box(target, moved(to, slice, row, 0), source, moved(from, slice, row, 0),
               {extent.width, rows});
      first += rows;
    }
  };
  pool.share(0, extent.rows * extent.slices, grain_bytes / extent.width + 1, copy_rows);
}

void fill_in_parallel(ThreadPool& pool, std::span<std::byte> target,
                      std::span<const std::byte> pattern) {
  std::array<std::byte, 256> block{};
  for (std::size_t at = 0; at < block.size(); ++at) block[at] = pattern[at & (pattern.size() - 1)];
  const std::uint64_t blocks = target.size() / block.size();
  pool.share(0, blocks, grain_bytes / block.size(),
             [&](unsigned, std::uint64_t first, std::uint64_t last) {
               for (; first < last; ++first)
                 std::memcpy(&target[first * block.size()], block.data(), block.size());
             });
  std::memcpy(target.data() + blocks * block.size(), block.data(), target.size() % block.size());
}

}  // namespace surefoot::engine
