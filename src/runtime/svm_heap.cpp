#include "runtime/svm_heap.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "runtime/coherence.hpp"

namespace surefoot {
namespace {

/// Before and after each range. A pointer just past one then names no other, and small overruns,
/// which GPUs forgive, stay inside the slab.
constexpr std::uint64_t svm_gap = SvmHeap::least_alignment;
constexpr std::uint64_t smallest_slab = std::uint64_t{2} << 20;
constexpr std::uint64_t largest_shared_slab = std::uint64_t{256} << 20;
constexpr std::size_t most_empty_slabs = 8;

}  // namespace

Result<std::shared_ptr<const SvmRange>> SvmHeap::allocate(std::uint64_t size,
                                                          std::uint64_t alignment,
                                                          Coherence coherence) {
  alignment = std::max(alignment, least_alignment);
  const std::uint64_t length = (size + 2 * svm_gap - 1) / svm_gap * svm_gap;
  RangeAllocator& pool = pools_.at(static_cast<std::size_t>(coherence));
  std::unique_lock lock(mutex_);
  auto start = pool.allocate(length, alignment);
  for (; !start; start = pool.allocate(length, alignment)) {
    // Waiting for the device may run the destructors of ranges.
    lock.unlock();
    SUREFOOT_TRY(add_slab(svm_gap + length + alignment, coherence));
    lock.lock();
  }
  const auto& [base, slab] = *std::prev(slabs_.upper_bound(*start));
  std::erase(empty_, base);
  const AddressedBuffer memory = slab.memory;
  lock.unlock();
  const std::uint64_t offset = *start - reinterpret_cast<std::uintptr_t>(memory.pages.get());
  return std::shared_ptr<const SvmRange>(
      new SvmRange{memory.buffer, offset, size, memory.pages.get() + offset},
      [heap = shared_from_this(), at = *start, length](const SvmRange* range) {
        delete range;
        heap->release({at, length});
      });
}

std::uint64_t SvmHeap::size_of_next_slab(std::uint64_t least) const {
  const auto allowed = context_.device().get<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  const std::scoped_lock lock(mutex_);
  std::uint64_t total = 0;
  for (const auto& [base, slab] : slabs_) total += slab.usable.size;
  const std::uint64_t usual = std::clamp(total / 4, smallest_slab, largest_shared_slab);
  return os::whole_pages(std::max(least, std::min(usual, allowed / 2)));
}

Result<void> SvmHeap::add_slab(std::uint64_t least, Coherence coherence) {
  auto memory = context_.create_addressed_buffer(size_of_next_slab(least));
  if (!memory) {
    std::unique_lock lock(mutex_);
    drop_empty_slabs(0);
    lock.unlock();
    memory = context_.create_addressed_buffer(os::whole_pages(least));
  }
  SUREFOOT_TRY(memory);
  if (coherence == Coherence::between_commands && memory->pages_are_a_copy) {
    SUREFOOT_TRY(coherence_->bind(*memory->buffer, memory->pages.get(), true));
  }
  const auto base = reinterpret_cast<std::uintptr_t>(memory->pages.get());
  const RangeAllocator::Range usable{base + svm_gap, memory->buffer->size() - svm_gap};
  RangeAllocator& pool = pools_.at(static_cast<std::size_t>(coherence));
  const std::scoped_lock lock(mutex_);
  slabs_.emplace(base, Slab{*std::move(memory), &pool, usable});
  pool.free(usable);
  empty_.push_back(base);
  list_slabs();
  return {};
}

void SvmHeap::release(RangeAllocator::Range range) {
  const std::scoped_lock lock(mutex_);
  const auto& [base, slab] = *std::prev(slabs_.upper_bound(range.start));
  if (slab.pool->free(range).size != slab.usable.size) return;
  // A slab too large to keep goes first in line, so that it pushes no others out.
  empty_.insert(slab.usable.size > largest_shared_slab ? empty_.begin() : empty_.end(), base);
  drop_empty_slabs(largest_shared_slab);
}

void SvmHeap::drop_empty_slabs(std::uint64_t most_bytes) {
  std::uint64_t bytes = 0;
  for (const std::uint64_t base : empty_) bytes += slabs_.at(base).usable.size;
  const std::size_t before = empty_.size();
  for (; bytes > most_bytes || empty_.size() > most_empty_slabs; empty_.pop_front()) {
    const Slab slab = std::move(slabs_.extract(empty_.front()).mapped());
    slab.pool->remove(slab.usable);
    bytes -= slab.usable.size;
  }
  if (empty_.size() != before) list_slabs();
}

void SvmHeap::list_slabs() {
  auto list = std::make_shared<Slabs>();
  auto whole = std::make_shared<std::vector<BufferArgument>>();
  for (const auto& [base, slab] : slabs_) {
    whole->push_back({slab.memory.buffer->id(), 0, slab.memory.buffer->size()});
    list->kept.push_back(slab.memory);
  }
  list->whole = std::move(whole);
  has_slabs_ = !slabs_.empty();
  list_ = has_slabs_ ? std::move(list) : nullptr;
}

std::shared_ptr<const SvmHeap::Slabs> SvmHeap::slabs() const {
  if (!has_slabs_) return nullptr;
  const std::scoped_lock lock(mutex_);
  return list_;
}

}  // namespace surefoot
