#include "platform/large_pages.hpp"

#include <sys/mman.h>

#include <memory>

namespace surefoot::os {

void move_into_large_pages(std::span<std::byte> memory) {
  constexpr int collapse = 25;  // MADV_COLLAPSE, from Linux 6.1. Older kernels refuse it.
  void* start = memory.data();
  std::size_t size = memory.size();
  if (std::align(large_page_size, large_page_size, start, size) != nullptr)
    madvise(start, size - size % large_page_size, collapse);
}

}  // namespace surefoot::os
