#pragma once

#include <cstddef>
#include <span>

namespace surefoot::os {

/// With base pages of 16 or 64 KiB, this is what Arm maps with one entry of its TLB.
inline constexpr std::size_t large_page_size = std::size_t{2} << 20;

/// Moves memory that is in use into large pages now, if the system can. Shared memory gets them in
/// no other way, and only where its address and its place in the file are both aligned to them.
void move_into_large_pages(std::span<std::byte> memory);

}  // namespace surefoot::os
