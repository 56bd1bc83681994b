#include "platform/private_after_fork.hpp"

#include <sys/mman.h>

#include <map>
#include <mutex>

#include "platform/fork.hpp"

namespace surefoot::os {
namespace {

struct Mappings {
  struct Place {
    std::size_t size;
    int descriptor;
    std::uint64_t offset;
  };

  std::mutex mutex;
  std::map<std::byte*, Place> shared;

  static Mappings& all() {
    static Mappings* const mappings = new Mappings;
    return *mappings;
  }

  static void make_private() {
    for (const auto& [address, place] : all().shared) {
      constexpr int flags = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE;
      // A child that cannot have its own view must not keep the parent's.
      if (mmap(address, place.size, PROT_READ | PROT_WRITE, flags, place.descriptor,
               static_cast<off_t>(place.offset)) == MAP_FAILED) {
        mprotect(address, place.size, PROT_READ);
      }
    }
    all().shared.clear();
    all().mutex.unlock();
  }
};

const ForkHandlers remap_in_child([] { Mappings::all().mutex.lock(); },
                                  [] { Mappings::all().mutex.unlock(); }, Mappings::make_private);

}  // namespace

HostMemory private_after_fork(HostMemory mapping, std::size_t size, const SharedFile& file,
                              std::uint64_t offset) {
  std::byte* address = mapping.get();
  HostMemory watched(address, [mapping = std::move(mapping)](std::byte* start) {
    const std::scoped_lock no_fork(Mappings::all().mutex);
    Mappings::all().shared.erase(start);
  });
  const std::scoped_lock no_fork(Mappings::all().mutex);
  Mappings::all().shared[address] = {size, file.descriptor(), offset};
  return watched;
}

}  // namespace surefoot::os
