#include "backends/opencl/buffers.hpp"

namespace surefoot::driver {

Result<void> Buffers::allocate(BufferId id, std::uint64_t size) {
  auto handle = create<OwnedBuffer, &Api::clCreateBuffer>("clCreateBuffer", context_,
                                                          CL_MEM_READ_WRITE, size, nullptr);
  SUREFOOT_TRY(handle);
  buffers_.emplace(id, Buffer{*std::move(handle), size});
  return {};
}

void Buffers::free(BufferId id) {
  if (const auto freed = buffers_.extract(id)) part_count_ -= freed.mapped().parts.size();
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
