#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace surefoot {

/// When a copy will be read. One that is only kept is quicker to write, past the caches.
enum class Needed { soon, perhaps_never };

/// As memmove, but a large copy is shared among several threads, since one cannot keep up with a
/// GPU's bus. Copying memory onto itself touches nothing.
void copy_bytes(void* target, const void* source, std::size_t size, Needed needed = Needed::soon);

struct ByteCopy {
  std::byte* target = nullptr;
  const std::byte* source = nullptr;
  std::size_t size = 0;
};

/// Makes copies that are only kept, in any order. None overlaps itself or another.
void copy_for_keeping(std::span<const ByteCopy> copies);

/// Calls `job` once with each number below `count`, on the threads that share large copies. A job
/// should go through a few hundred kilobytes, and must not throw.
void share_out(std::size_t count, const std::function<void(std::size_t)>& job);

}  // namespace surefoot
