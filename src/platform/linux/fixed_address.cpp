#include "platform/fixed_address.hpp"

#include <sys/mman.h>

#include <atomic>
#include <bit>
#include <cerrno>
#include <random>

namespace surefoot::os {

// Linux puts programs above five eighths of the address space, and mappings downwards from its top,
// where the stacks are too. Sanitisers and GPUs' drivers claim parts of the lowest quarter.
std::uint64_t likely_free_address(std::size_t size) {
  constexpr std::uint64_t step = std::uint64_t{32} << 20;
  static const std::uint64_t quarter =
      std::bit_ceil(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0))) / 4;
  static std::atomic<std::uint64_t> steps_taken{std::random_device()()};
  return quarter + steps_taken.fetch_add(size / step + 2) * step % quarter;
}

Result<HostMemory> map_private_at(std::uint64_t address, std::size_t size) {
  void* const wanted = reinterpret_cast<void*>(address);
  void* const given =
      mmap(wanted, size, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  if (given == wanted) {
    return HostMemory(static_cast<std::byte*>(given),
                      [size](std::byte* start) { munmap(start, size); });
  }
  // Before Linux 4.17, and in some emulators, the address is only a hint.
  if (given != MAP_FAILED) {
    munmap(given, size);
    errno = EEXIST;
  }
  return system_error(fmt::format("cannot map {} bytes at {:#x}", size, address));
}

}  // namespace surefoot::os
