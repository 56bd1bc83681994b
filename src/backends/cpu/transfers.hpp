#pragma once

#include <span>

#include "backends/cpu/thread_pool.hpp"
#include "hal/region.hpp"

namespace surefoot::engine {

/// Like `copy_box`, on several threads if the box is large.
void copy_in_parallel(ThreadPool& pool, std::byte* target, const Layout& to,
                      const std::byte* source, const Layout& from, const Extent& extent);

/// The pattern's size is a power of two up to 128, and divides the target's.
void fill_in_parallel(ThreadPool& pool, std::span<std::byte> target,
                      std::span<const std::byte> pattern);

}  // namespace surefoot::engine
