#include "platform/memory.hpp"

#include <CL/cl.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <new>

#include "platform/large_pages.hpp"

namespace surefoot {
namespace os {
namespace {

constexpr std::size_t guard_size = std::size_t{1} << 20;
constexpr std::size_t largest_mapping = std::size_t{1} << 46;

Result<HostMemory> map_pages(std::size_t size, int flags, int fd, std::uint64_t offset,
                             Guard guard) {
  const auto failure = [&] { return system_error(fmt::format("cannot map {} bytes", size)); };
  if (size > largest_mapping) {
    errno = ENOMEM;
    return failure();
  }
  const std::size_t usable = whole_pages(std::max<std::size_t>(size, 1));
  constexpr int read_write = PROT_READ | PROT_WRITE;
  const auto owning = [](void* address, std::size_t length) {
    return HostMemory(static_cast<std::byte*>(address),
                      [length](std::byte* start) { munmap(start, length); });
  };
  if (guard == Guard::none) {
    void* address = mmap(nullptr, usable, read_write, flags, fd, static_cast<off_t>(offset));
    if (address == MAP_FAILED) return failure();
    return owning(address, usable);
  }
  const std::size_t alignment = usable >= large_page_size ? large_page_size : page_size;
  const std::size_t total = alignment + usable + guard_size;
  void* address = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) return failure();
  const HostMemory whole = owning(address, total);
  std::byte* start =
      whole.get() + alignment - reinterpret_cast<std::uintptr_t>(address) % alignment;
  if (mprotect(start - page_size, page_size, PROT_READ) != 0 ||
      mmap(start, usable, read_write, flags | MAP_FIXED, fd, static_cast<off_t>(offset)) ==
          MAP_FAILED) {
    return failure();
  }
  return HostMemory(whole, start);
}

}  // namespace

Result<HostMemory> map_private(std::size_t size, Guard guard) {
  return map_pages(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0, guard);
}

void prefer_large_pages(std::byte* address, std::size_t size) {
  if (size >= large_page_size) madvise(address, size, MADV_HUGEPAGE);
}

Result<SharedFile> SharedFile::create(std::uint64_t size) {
  SharedFile file{Descriptor(memfd_create("surefoot", MFD_CLOEXEC | MFD_ALLOW_SEALING))};
  if (!file.descriptor_) return system_error("cannot create shared memory");
  fcntl(file.descriptor(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL);
  SUREFOOT_TRY(file.grow(size));
  return file;
}

Result<void> SharedFile::grow(std::uint64_t size) const {
  // Passing this limit would raise SIGXFSZ in the user's process.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
    return make_error(Fault::internal, CL_OUT_OF_HOST_MEMORY,
                      "{} bytes of shared memory exceed the limit on file size (ulimit -f)", size);
  }
  if (ftruncate(descriptor(), static_cast<off_t>(size)) == 0) return {};
  return system_error(fmt::format("cannot make {} bytes of shared memory", size));
}

Result<HostMemory> SharedFile::map(std::uint64_t offset, std::size_t size, Guard guard) const {
  return map_pages(size, MAP_SHARED, descriptor(), offset, guard);
}

void SharedFile::discard(std::uint64_t offset, std::size_t size) const {
  fallocate(descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(size));
}

}  // namespace os

Result<HostMemory> allocate_host_memory(std::size_t size) {
  constexpr std::size_t smallest_mapping = std::size_t{256} << 10;
  if (size >= smallest_mapping) return os::map_private(size);
  constexpr std::align_val_t alignment{128};
  void* address = operator new(size, alignment, std::nothrow);
  if (address == nullptr) return Error{Fault::internal, CL_OUT_OF_HOST_MEMORY, "out of memory"};
  std::memset(address, 0, size);
  return HostMemory(static_cast<std::byte*>(address),
                    [](std::byte* start) { operator delete(start, alignment); });
}

}  // namespace surefoot
