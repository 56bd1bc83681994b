#include "runtime/buffer.hpp"

#include "runtime/scheduler.hpp"

namespace surefoot {

Buffer::Buffer(std::shared_ptr<Scheduler> scheduler, BufferId id, std::uint64_t size,
               HostMemory storage)
    : scheduler_(std::move(scheduler)), id_(id), size_(size), mirror_(std::move(storage)) {}

Buffer::~Buffer() {
  scheduler_->post(Free{id_});
}

Result<HostMemory> Buffer::mirror() {
  SUREFOOT_TRY(scheduler_->check_usable());
  const std::scoped_lock lock(mutex_);
  if (!mirror_) {
    auto memory = allocate_host_memory(size_);
    SUREFOOT_TRY(memory);
    mirror_ = *std::move(memory);
  }
  return mirror_;
}

}  // namespace surefoot
