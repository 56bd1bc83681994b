#include "runtime/svm_heap.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <bit>
#include <utility>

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
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Pool> pool = pool_for(length, coherence);
  auto start = pool->free.allocate(length, alignment);
  for (; !start; start = pool->free.allocate(length, alignment)) {
    // Waiting for the device may run the destructors of ranges.
    lock.unlock();
    const std::uint64_t padding = alignment > least_alignment ? alignment : 0;
    SUREFOOT_TRY(add_slab(pool, length - svm_gap + padding, coherence));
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

std::shared_ptr<SvmHeap::Pool> SvmHeap::pool_for(std::uint64_t length, Coherence coherence) {
  // Bytes that were lost with the engine's worker fail their commands, whoever has them next.
  if (const auto losses = context_.losses(); std::exchange(losses_seen_, losses) != losses) {
    for (const auto& [kind, pool] : std::exchange(pools_, {})) pool->is_closed = true;
    drop_empty_slabs(0);
  }
  // Up to 1 MiB, and then by factors of 16.
  const auto size_class = static_cast<int>(std::bit_width(length >> 20) + 3) / 4;
  std::shared_ptr<Pool>& pool = pools_[{coherence, size_class}];
  return pool ? pool : pool = std::make_shared<Pool>();
}

Result<void> SvmHeap::add_slab(const std::shared_ptr<Pool>& pool, std::uint64_t least,
                               Coherence coherence) {
  const auto allowed = context_.device().get<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  const std::uint64_t lead = least + svm_gap <= allowed ? svm_gap : 0;
  std::unique_lock lock(mutex_);
  const std::uint64_t usual = std::clamp(pool->bytes / 4, smallest_slab, largest_shared_slab);
  lock.unlock();
  auto memory = context_.create_addressed_buffer(
      std::max(lead + least, std::min(usual, allowed) / svm_gap * svm_gap));
  if (!memory) {
    lock.lock();
    drop_empty_slabs(0);
    lock.unlock();
    memory = context_.create_addressed_buffer(lead + least);
  }
  SUREFOOT_TRY(memory);
  if (coherence == Coherence::between_commands && memory->pages_are_a_copy) {
    SUREFOOT_TRY(coherence_->bind(*memory->buffer, memory->pages.get(), true));
  }
  const auto base = reinterpret_cast<std::uintptr_t>(memory->pages.get());
  // The last range's gap lies in the slack that follows every buffer.
  const RangeAllocator::Range usable{base + lead, memory->buffer->size() - lead + svm_gap};
  lock.lock();
  slabs_.emplace(base, Slab{*std::move(memory), pool, usable});
  pool->free.free(usable);
  pool->bytes += usable.size;
  empty_.push_back(base);
  list_slabs();
  return {};
}

void SvmHeap::release(RangeAllocator::Range range) {
  const std::scoped_lock lock(mutex_);
  const auto& [base, slab] = *std::prev(slabs_.upper_bound(range.start));
  if (slab.pool->free.free(range).size != slab.usable.size) return;
  // A slab too large to keep goes first in line, so that it pushes no others out.
  empty_.insert(slab.usable.size > largest_shared_slab ? empty_.begin() : empty_.end(), base);
  // Without any, the context can be restarted on its driver.
  const bool frees_context = slab.memory.is_drivers_choice && empty_.size() == slabs_.size();
  drop_empty_slabs(frees_context || slab.pool->is_closed ? 0 : largest_shared_slab);
}

void SvmHeap::drop_empty_slabs(std::uint64_t most_bytes) {
  std::uint64_t bytes = 0;
  for (const std::uint64_t base : empty_) bytes += slabs_.at(base).usable.size;
  const std::size_t before = empty_.size();
  for (; bytes > most_bytes || empty_.size() > most_empty_slabs; empty_.pop_front()) {
    const Slab slab = std::move(slabs_.extract(empty_.front()).mapped());
    slab.pool->free.remove(slab.usable);
    slab.pool->bytes -= slab.usable.size;
    bytes -= slab.usable.size;
  }
  if (empty_.size() != before) list_slabs();
}

void SvmHeap::list_slabs() {
  auto list = std::make_shared<Slabs>();
  std::vector<BufferArgument> whole;
  for (const auto& [base, slab] : slabs_) {
    whole.push_back({slab.memory.buffer->id(), 0, slab.memory.buffer->size()});
    list->kept.push_back(slab.memory);
  }
  list->undeclared = std::make_shared<const Reach>(Reach{whole, false});
  list->declared = std::make_shared<const Reach>(Reach{std::move(whole), true});
  has_slabs_ = !slabs_.empty();
  list_ = has_slabs_ ? std::move(list) : nullptr;
}

std::shared_ptr<const SvmHeap::Slabs> SvmHeap::slabs() const {
  if (!has_slabs_) return nullptr;
  const std::scoped_lock lock(mutex_);
  return list_;
}

}  // namespace surefoot
