#include "platform/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>

#include "platform/cancellation.hpp"
#include "platform/fixed_address.hpp"
#include "platform/large_pages.hpp"
#include "platform/linux/shared_segment.hpp"
#include "platform/machine.hpp"
#include "platform/posix/closed_descriptor.hpp"
#include "platform/resource_limits.hpp"

namespace surefoot {
namespace os {
namespace {

constexpr std::size_t guard_size = std::size_t{1} << 20;
constexpr std::size_t guard_size_under_limit = std::size_t{64} << 10;
constexpr std::size_t largest_mapping = std::size_t{1} << 46;

constexpr int read_write = PROT_READ | PROT_WRITE;

/// As mmap, at `address` unless that is null.
void* map_at(void* address, std::size_t size, int flags, int fd, std::uint64_t offset) {
  return mmap(address, size, read_write, flags | (address != nullptr ? MAP_FIXED : 0), fd,
              static_cast<off_t>(offset));
}

/// `place(address, size)` makes the mapping, as `map_at` does.
template <typename Place>
Result<HostMemory> map_pages(std::size_t size, Guard guard, const Place& place) {
  const auto failure = [&] { return system_error(fmt::format("cannot map {} bytes", size)); };
  if (size > largest_mapping) {
    errno = ENOMEM;
    return failure();
  }
  const std::size_t usable = whole_pages(std::max<std::size_t>(size, 1));
  const auto owning = [](void* address, std::size_t length) {
    return HostMemory(static_cast<std::byte*>(address),
                      [length](std::byte* start) { munmap(start, length); });
  };
  if (guard == Guard::none) {
    void* address = place(nullptr, usable);
    if (address == MAP_FAILED) return failure();
    return owning(address, usable);
  }
  const bool is_ample = address_space_limit() == unlimited;
  const std::size_t alignment =
      is_ample && usable >= large_page_size ? large_page_size : page_size();
  const std::size_t total = alignment + usable + (is_ample ? guard_size : guard_size_under_limit);
  void* address = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) return failure();
  const HostMemory whole = owning(address, total);
  std::byte* start =
      whole.get() + alignment - reinterpret_cast<std::uintptr_t>(address) % alignment;
  if (mprotect(start - page_size(), page_size(), PROT_READ) != 0 ||
      place(start, usable) == MAP_FAILED) {
    return failure();
  }
  return HostMemory(whole, start);
}

}  // namespace

std::size_t page_size() {
  return getpagesize();
}

Result<HostMemory> map_private(std::size_t size, Guard guard) {
  return map_pages(size, guard, [](void* address, std::size_t length) {
    return map_at(address, length, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  });
}

void prefer_large_pages(std::byte* address, std::size_t size) {
  if (size >= large_page_size) madvise(address, size, MADV_HUGEPAGE);
}

// A file that stands for a segment is empty. Its position, which processes share with the
// descriptor, is the segment's id plus one.
Result<SharedFile> SharedFile::create(std::uint64_t size) {
  SharedFile file{Descriptor(memfd_create("surefoot", MFD_CLOEXEC | MFD_ALLOW_SEALING))};
  if (!file.descriptor_) return system_error("cannot create shared memory");
  fcntl(file.descriptor(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL);
  if (file_size_limit() != unlimited) {
    // A segment cannot grow, so one that starts empty gets room for all that could be mapped.
    const std::uint64_t room =
        size != 0 ? size : std::min(4 * usable_memory(), address_space_limit() / 4 * 3);
    if (room > file_size_limit()) file.segment_ = SharedSegment::create(room);
    if (file.segment_) lseek(file.descriptor(), off_t{file.segment_->id()} + 1, SEEK_SET);
  }
  SUREFOOT_TRY(file.grow(size));
  return file;
}

SharedFile::SharedFile(Descriptor descriptor) : descriptor_(std::move(descriptor)) {
  if (!descriptor_) return;
  if (const off_t position = lseek(descriptor_.get(), 0, SEEK_CUR); position > 0) {
    segment_ = SharedSegment::attach(static_cast<int>(position - 1));
    if (!segment_) descriptor_ = Descriptor();
  }
}

Result<void> SharedFile::grow(std::uint64_t size) const {
  if (segment_ && size <= segment_->size()) return {};
  const int fd = descriptor();
  if (fd < 0) return closed_descriptor_error();
  errno = EFBIG;
  if (!segment_ && size <= file_size_limit() && ftruncate(fd, static_cast<off_t>(size)) == 0) {
    return {};
  }
  return system_error(fmt::format("cannot make {} bytes of shared memory", size));
}

Result<HostMemory> SharedFile::map(std::uint64_t offset, std::size_t size, Guard guard) const {
  if (!descriptor_) {
    errno = ENOMEM;
    return system_error("cannot attach shared memory");
  }
  const int fd = descriptor();
  if (fd < 0) return closed_descriptor_error();
  return map_pages(size, guard, [&](void* address, std::size_t length) {
    return segment_ ? segment_->map(address, length, offset)
                    : map_at(address, length, MAP_SHARED, fd, offset);
  });
}

Result<HostMemory> SharedFile::map_fixed(std::uint64_t address, std::uint64_t offset,
                                         std::size_t size) const {
  const int fd = descriptor();
  if (fd < 0) return closed_descriptor_error();
  auto pages = map_private_at(address, size);
  SUREFOOT_TRY(pages);
  void* const start = segment_ ? segment_->map(pages->get(), size, offset)
                               : map_at(pages->get(), size, MAP_SHARED, fd, offset);
  if (start == MAP_FAILED) return system_error(fmt::format("cannot map {} bytes", size));
  return pages;
}

void SharedFile::discard(std::uint64_t offset, std::size_t size) const {
  if (segment_) return segment_->discard(offset, size);
  const DeferCancellation in_a_destructor;
  fallocate(descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(size));
}

bool SharedFile::remap_privately(std::byte* address, std::uint64_t offset, std::size_t size) const {
  const int fd = segment_ ? -1 : descriptor();
  return fd >= 0 && map_at(address, size, MAP_PRIVATE | MAP_NORESERVE, fd, offset) != MAP_FAILED;
}

}  // namespace os

Result<HostMemory> allocate_host_memory(std::size_t size) {
  constexpr std::size_t smallest_mapping = std::size_t{256} << 10;
  if (size >= smallest_mapping) return os::map_private(size);
  constexpr std::align_val_t alignment{128};
  void* address = operator new(size, alignment, std::nothrow);
  if (address == nullptr) return system_error(fmt::format("cannot allocate {} bytes", size));
  std::memset(address, 0, size);
  return HostMemory(static_cast<std::byte*>(address),
                    [](std::byte* start) { operator delete(start, alignment); });
}

}  // namespace surefoot
