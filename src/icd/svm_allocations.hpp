#pragma once

#include <CL/cl_ext.h>

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/svm_heap.hpp"

namespace surefoot::icd {

/// What Intel's unified shared memory tells of an allocation.
struct UsmTraits {
  cl_unified_shared_memory_type_intel type = CL_MEM_TYPE_UNKNOWN_INTEL;  ///< So for clSVMAlloc's.
  cl_device_id device = nullptr;
  cl_mem_alloc_flags_intel flags = 0;
};

/// Shared virtual memory that the program has allocated. Commands that name it keep it.
struct SvmAllocation {
  std::shared_ptr<const SvmRange> range;
  UsmTraits usm;
  std::shared_ptr<void> fork_snapshot;
};

/// A pointer into an allocation, or just past it.
struct SvmPointer {
  std::shared_ptr<const SvmAllocation> allocation;  ///< Null if it is neither.
  std::uint64_t interior = 0;

  explicit operator bool() const { return allocation != nullptr; }
  [[nodiscard]] const SvmRange& range() const { return *allocation->range; }
  [[nodiscard]] BufferId buffer() const { return range().buffer->id(); }
  /// Refuses with `code` so many bytes as overrun the allocation. Returns where they start in its
  /// buffer.
  [[nodiscard]] std::uint64_t locate(std::uint64_t size, cl_int code = CL_INVALID_VALUE) const;
};

/// A context's shared virtual memory, by address. Safe from any thread.
class SvmAllocations {
 public:
  /// As for `SvmHeap`.
  SvmAllocations(surefoot::Context& context, CoherentBackend* coherence)
      : heap_(std::make_shared<SvmHeap>(context, coherence)) {}

  void* allocate(std::uint64_t size, std::uint64_t alignment, Coherence coherence,
                 const UsmTraits& usm = {});
  /// Refuses an address that no allocation starts at.
  void free(const void* address);

  [[nodiscard]] SvmPointer find(const void* address) const;
  /// The same, but it refuses an address outside all allocations with CL_INVALID_VALUE.
  [[nodiscard]] SvmPointer checked(const void* address) const;
  [[nodiscard]] std::shared_ptr<const SvmHeap::Slabs> slabs() const { return heap_->slabs(); }

  /// `written` is how many bytes the program may change there.
  void add_mapping(const void* address, std::uint64_t written);
  /// Removes the latest mapping at `address`, and returns that number. 0 if there is none.
  std::uint64_t take_mapping(const void* address);

 private:
  std::shared_ptr<SvmHeap> heap_;
  mutable std::mutex mutex_;
  std::map<std::uintptr_t, std::shared_ptr<const SvmAllocation>> allocations_;
  std::multimap<std::uintptr_t, std::uint64_t> mappings_;
};

}  // namespace surefoot::icd
