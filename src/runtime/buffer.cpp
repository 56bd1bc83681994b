#include "runtime/buffer.hpp"

#include "runtime/scheduler.hpp"

namespace surefoot {

Buffer::Buffer(std::shared_ptr<Scheduler> scheduler, std::shared_ptr<MemoryUse> use, BufferId id,
               std::uint64_t size, HostMemory storage)
    : scheduler_(std::move(scheduler)),
      use_(std::move(use)),
      id_(id),
      size_(size),
      mirror_(std::move(storage)) {
  use_->live += size_;
}

Buffer::~Buffer() {
  use_->live -= size_;
  scheduler_->post(Free{id_});
}

Result<void> Buffer::make_resident() {
  if (!is_doubtful_) return {};
  auto first_byte = allocate_host_memory(1);
  SUREFOOT_TRY(first_byte);
  const auto read = scheduler_->enqueue(
      QueueId::context, {.command = Read{id_, {}, {1}, *first_byte}, .refusable = true});
  if (!read) {
    use_->granted = 0;
    return read.error();
  }
  is_doubtful_ = false;
  return {};
}

Result<HostMemory> Buffer::mirror(Mirror kind) {
  constexpr std::uint64_t smallest_pinned = std::uint64_t{1} << 20;
  SUREFOOT_TRY(scheduler_->check_usable());
  const std::scoped_lock lock(mutex_);
  if (mirror_) return mirror_;
  if (const auto pinned = scheduler_->pinned_allocator();
      pinned && kind == Mirror::pinned && size_ >= smallest_pinned) {
    if (auto memory = pinned->allocate(size_)) return mirror_ = *std::move(memory);
  }
  auto memory = allocate_host_memory(size_);
  SUREFOOT_TRY(memory);
  return mirror_ = *std::move(memory);
}

}  // namespace surefoot
