#include "icd/svm_allocations.hpp"

#include <bit>

#include "icd/refusal.hpp"
#include "platform/private_after_fork.hpp"

namespace surefoot::icd {
namespace {

std::uintptr_t number_of(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address);
}

}  // namespace

std::uint64_t SvmPointer::locate(std::uint64_t size, cl_int code) const {
  require(size <= range().size - interior, code, "{} bytes at {} overrun an allocation of {}", size,
          interior, range().size);
  return range().offset + interior;
}

void* SvmAllocations::allocate(std::uint64_t size, std::uint64_t alignment, Coherence coherence,
                               const UsmTraits& usm) {
  require(
      alignment == 0 || (std::has_single_bit(alignment) && alignment <= SvmHeap::most_alignment),
      CL_INVALID_VALUE, "an alignment is a power of two up to {}, not {}", SvmHeap::most_alignment,
      alignment);
  auto range = unwrap(heap_->allocate(size, alignment, coherence));
  void* address = range->address;
  auto allocation = std::make_shared<const SvmAllocation>(SvmAllocation{
      std::move(range), usm,
      usm.type != CL_MEM_TYPE_DEVICE_INTEL ? os::snapshot_on_fork(address, size) : nullptr});
  const std::scoped_lock lock(mutex_);
  allocations_.emplace(number_of(address), std::move(allocation));
  return address;
}

void SvmAllocations::free(const void* address) {
  decltype(allocations_)::node_type freed;  // It goes after the lock.
  const std::scoped_lock lock(mutex_);
  freed = allocations_.extract(number_of(address));
  require(!freed.empty(), CL_INVALID_VALUE, "no allocation of the context starts at {}", address);
  mappings_.erase(mappings_.lower_bound(freed.key()),
                  mappings_.upper_bound(freed.key() + freed.mapped()->range->size));
}

SvmPointer SvmAllocations::find(const void* address) const {
  const std::scoped_lock lock(mutex_);
  const auto after = allocations_.upper_bound(number_of(address));
  if (after == allocations_.begin()) return {};
  const auto& [start, allocation] = *std::prev(after);
  const std::uint64_t interior = number_of(address) - start;
  return interior <= allocation->range->size ? SvmPointer{allocation, interior} : SvmPointer{};
}

SvmPointer SvmAllocations::checked(const void* address) const {
  SvmPointer pointer = find(address);
  require(static_cast<bool>(pointer), CL_INVALID_VALUE,
          "{} is not in the context's shared virtual memory", address);
  return pointer;
}

void SvmAllocations::add_mapping(const void* address, std::uint64_t written) {
  const std::scoped_lock lock(mutex_);
  mappings_.emplace(number_of(address), written);
}

std::uint64_t SvmAllocations::take_mapping(const void* address) {
  const std::scoped_lock lock(mutex_);
  const auto [first, end] = mappings_.equal_range(number_of(address));
  return first != end ? mappings_.extract(std::prev(end)).mapped() : 0;
}

}  // namespace surefoot::icd
