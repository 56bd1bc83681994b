#include "backends/opencl/buffers.hpp"

#include <algorithm>
#include <utility>

namespace surefoot::driver {

Result<void> Buffers::allocate(BufferId id, std::uint64_t size) {
  const auto newest = std::ranges::find(kept_.rbegin(), kept_.rend(), size, &Buffer::size);
  if (newest != kept_.rend()) {
    buffers_.emplace(id, std::move(*newest));
    kept_.erase(std::next(newest).base());
    kept_bytes_ -= size;
    return {};
  }
  auto handle = create<OwnedBuffer, &Api::clCreateBuffer>("clCreateBuffer", context_,
                                                          CL_MEM_READ_WRITE, size, nullptr);
  if (!handle && handle.error().code == CL_INVALID_BUFFER_SIZE) {
    // Intel's GPUs pass their stated limit for a program that asks. Other drivers refuse the flag.
    constexpr cl_mem_flags unrestricted_size_intel = 1 << 23;
    auto larger = create<OwnedBuffer, &Api::clCreateBuffer>(
        "clCreateBuffer", context_, CL_MEM_READ_WRITE | unrestricted_size_intel, size, nullptr);
    if (larger) handle = std::move(larger);
  }
  SUREFOOT_TRY(handle);
  buffers_.emplace(id, Buffer{*std::move(handle), size});
  return {};
}

void Buffers::free(BufferId id) {
  constexpr std::size_t most_kept = 256;
  const auto freed = buffers_.extract(id);
  if (!freed) return;
  Buffer& buffer = freed.mapped();
  part_count_ -= buffer.parts.size();
  buffer.parts.clear();
  if (buffer.size > room_for_reuse_ / 4) return;
  kept_bytes_ += buffer.size;
  kept_.push_back(std::move(buffer));
  for (; kept_bytes_ > room_for_reuse_ || kept_.size() > most_kept; kept_.pop_front()) {
    kept_bytes_ -= kept_.front().size;
  }
}

bool Buffers::release_kept() {
  kept_.clear();
  return std::exchange(kept_bytes_, 0) != 0;
}

Result<cl_mem> Buffers::view(const BufferArgument& argument) {
  Buffer& buffer = buffers_.at(argument.buffer);
  if (argument.offset == 0 && argument.size == buffer.size) return buffer.handle.get();
  const std::pair range(argument.offset, argument.size);
  if (const auto known = buffer.parts.find(range); known != buffer.parts.end()) {
    return known->second.get();
  }
  const cl_buffer_region region{argument.offset, argument.size};
  auto part = create<OwnedBuffer, &Api::clCreateSubBuffer>("clCreateSubBuffer", buffer.handle.get(),
                                                           CL_MEM_READ_WRITE,
                                                           CL_BUFFER_CREATE_TYPE_REGION, &region);
  SUREFOOT_TRY(part);
  ++part_count_;
  return buffer.parts.emplace(range, *std::move(part)).first->second.get();
}

std::uint64_t Buffers::trim() {
  constexpr std::size_t most_parts = 1024;
  if (part_count_ <= most_parts) return trims_;
  for (auto& [id, buffer] : buffers_) buffer.parts.clear();
  part_count_ = 0;
  return ++trims_;
}

}  // namespace surefoot::driver
