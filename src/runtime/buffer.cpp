#include "runtime/buffer.hpp"

#include "runtime/scheduler.hpp"

namespace surefoot {

Buffer::Buffer(std::shared_ptr<Scheduler> scheduler, std::shared_ptr<MemoryUse> use,
               const Allocate& allocate)
    : scheduler_(std::move(scheduler)),
      use_(std::move(use)),
      id_(allocate.buffer),
      size_(allocate.size),
      image_(allocate.image),
      mirror_(allocate.storage) {
  use_->live += size_;
}

Buffer::~Buffer() {
  use_->live -= size_;
  scheduler_->post(Free{id_});
}

Result<void> Buffer::make_resident() {
  if (!is_doubtful_) return {};
  const std::uint64_t least = image_ ? image_->format.pixel_size() : 1;
  auto first = allocate_host_memory(least);
  SUREFOOT_TRY(first);
  const auto read = scheduler_->enqueue(
      QueueId::context, {.command = Read{id_, {}, {least}, *first}, .refusable = true});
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
