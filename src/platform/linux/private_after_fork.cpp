#include "platform/private_after_fork.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "platform/cancellation.hpp"
#include "platform/fork.hpp"
#include "platform/machine.hpp"
#include "support/log.hpp"

namespace surefoot::os {
namespace {

/// Below this, a copy is cheaper than asking whether there is room for it.
constexpr std::size_t smallest_checked_snapshot = std::size_t{16} << 20;

class SharedMappings {
 public:
  struct Source {
    std::size_t size;
    const SharedFile* file;
    std::uint64_t offset;
  };

  std::mutex mutex;
  std::map<std::byte*, Source> sources;
  std::multimap<std::byte*, std::size_t> snapshot_ranges;  ///< Whole pages.

  static SharedMappings& all() {
    static auto* const mappings = new SharedMappings;
    return *mappings;
  }

  /// The copies are made before the fork, since the parent goes on at once after it.
  void before_fork() {
    mutex.lock();
    for (const auto& [start, size] : snapshot_ranges) {
      if (!is_shared(start)) continue;  // It is private already, since an earlier fork.
      if (snapshots_.empty() || start > snapshots_.back().start + snapshots_.back().size) {
        snapshots_.push_back({start});
      }
      Snapshot& last = snapshots_.back();
      last.size = std::max<std::size_t>(last.size, start + size - last.start);
    }
    for (Snapshot& snapshot : snapshots_) snapshot.copy = copy_of(snapshot);
  }

  void in_parent() {
    std::size_t missed = 0;
    for (const Snapshot& snapshot : snapshots_) {
      if (snapshot.copy == MAP_FAILED) {
        missed += snapshot.size;
      } else {
        munmap(snapshot.copy, snapshot.size);
      }
    }
    snapshots_.clear();
    mutex.unlock();
    if (missed == 0) return;
    log(LogLevel::warn,
        "there is no memory to copy {} bytes of mapped buffers for a forked child, which will see "
        "later changes to them",
        missed);
  }

  void in_child() {
    for (const auto& [address, source] : sources) {
      // A child that cannot have its own view must not write to the parent's.
      if (!source.file->remap_privately(address, source.offset, source.size)) {
        mprotect(address, source.size, PROT_READ);
      }
    }
    for (const auto& [start, size, copy] : snapshots_) {
      if (copy != MAP_FAILED) mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
    }
    sources.clear();
    snapshots_.clear();
    mutex.unlock();
  }

  [[nodiscard]] bool is_shared(std::byte* address) const {
    const auto after = sources.upper_bound(address);
    return after != sources.begin() &&
           address < std::prev(after)->first + std::prev(after)->second.size;
  }

 private:
  struct Snapshot {
    std::byte* start;
    std::size_t size = 0;
    void* copy = MAP_FAILED;
  };

  static void* copy_of(const Snapshot& snapshot) {
    const DeferCancellation fork_is_no_cancellation_point;
    const std::size_t size = snapshot.size;
    if (size >= smallest_checked_snapshot && size > available_memory() / 4 * 3) return MAP_FAILED;
    void* copy = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED) return copy;
    prefer_large_pages(static_cast<std::byte*>(copy), size);
    return std::memcpy(copy, snapshot.start, size);
  }

  std::vector<Snapshot> snapshots_;  ///< During a fork.
};

const ForkHandlers unshare_mappings([] { SharedMappings::all().before_fork(); },
                                    [] { SharedMappings::all().in_parent(); },
                                    [] { SharedMappings::all().in_child(); });

}  // namespace

HostMemory private_after_fork(HostMemory mapping, std::size_t size, const SharedFile& file,
                              std::uint64_t offset) {
  std::byte* address = mapping.get();
  HostMemory watched(address, [mapping = std::move(mapping)](std::byte* start) {
    const std::scoped_lock no_fork(SharedMappings::all().mutex);
    SharedMappings::all().sources.erase(start);
  });
  const std::scoped_lock no_fork(SharedMappings::all().mutex);
  SharedMappings::all().sources[address] = {size, &file, offset};
  return watched;
}

std::shared_ptr<void> snapshot_on_fork(void* address, std::size_t size) {
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(address) % page_size();
  std::byte* start = static_cast<std::byte*>(address) - into_page;
  SharedMappings& mappings = SharedMappings::all();
  std::unique_lock no_fork(mappings.mutex);
  if (!mappings.is_shared(start)) return nullptr;
  const auto range = mappings.snapshot_ranges.emplace(start, whole_pages(into_page + size));
  no_fork.unlock();
  return {address, [&mappings, range](void* /*address*/) {
            const std::scoped_lock lock(mappings.mutex);
            mappings.snapshot_ranges.erase(range);
          }};
}

}  // namespace surefoot::os
