#include "platform/linux/shared_segment.hpp"

#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include <algorithm>

#include "platform/memory.hpp"

namespace surefoot::os {

std::shared_ptr<const SharedSegment> SharedSegment::create(std::uint64_t size) {
  const int id = shmget(IPC_PRIVATE, whole_pages(size), SHM_NORESERVE | S_IRUSR | S_IWUSR);
  if (id < 0) return nullptr;
  auto segment = attach(id);
  shmctl(id, IPC_RMID, nullptr);  // Linux still lets others attach it.
  return segment;
}

std::shared_ptr<const SharedSegment> SharedSegment::attach(int id) {
  shmid_ds status{};
  void* whole = shmctl(id, IPC_STAT, &status) == 0 ? shmat(id, nullptr, 0) : MAP_FAILED;
  if (whole == MAP_FAILED) return nullptr;
  munmap(static_cast<std::byte*>(whole) + page_size(), status.shm_segsz - page_size());
  return std::make_shared<SharedSegment>(id, status.shm_segsz, whole);
}

SharedSegment::~SharedSegment() {
  munmap(first_page_, page_size());
}

// shmat maps only a whole segment. An old size of 0 makes mremap clone a shared mapping.
void* SharedSegment::map(void* address, std::size_t size, std::uint64_t offset) const {
  const int flags = MREMAP_MAYMOVE | (address != nullptr ? MREMAP_FIXED : 0);
  void* start = mremap(first_page_, 0, size, flags, address);
  if (start == MAP_FAILED || offset == 0 ||
      remap_file_pages(start, size, 0, offset / page_size(), MAP_NONBLOCK) == 0) {
    return start;
  }
  if (address == nullptr) munmap(start, size);
  return MAP_FAILED;
}

void SharedSegment::discard(std::uint64_t offset, std::size_t size) const {
  constexpr std::size_t largest_window = std::size_t{16} << 20;
  for (std::size_t done = 0; done < size; done += largest_window) {
    const std::size_t length = std::min(largest_window, size - done);
    void* window = map(nullptr, length, offset + done);
    if (window == MAP_FAILED) return;
    madvise(window, length, MADV_REMOVE);
    munmap(window, length);
  }
}

}  // namespace surefoot::os
