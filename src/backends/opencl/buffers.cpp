#include "backends/opencl/buffers.hpp"

#include <algorithm>
#include <utility>

namespace surefoot::driver {

Result<void> Buffers::allocate(const Allocate& allocate) {
  const BufferId id = allocate.buffer;
  const std::uint64_t size = allocate.size;
  if (allocate.address != 0) {
    auto over_svm = svm_.allocate(allocate);
    SUREFOOT_TRY(over_svm);
    buffers_.emplace(id, Buffer{*std::move(over_svm), size, {}, allocate.address});
    return {};
  }
  const auto newest = std::find_if(kept_.rbegin(), kept_.rend(), [&](const Buffer& kept) {
    return kept.size == size && kept.shape == allocate.image;
  });
  if (newest != kept_.rend()) {
    buffers_.emplace(id, std::move(*newest));
    kept_.erase(std::next(newest).base());
    kept_bytes_ -= size;
    return {};
  }
  auto handle = allocate.image ? images_.create(*allocate.image)
                               : create<OwnedBuffer, &Api::clCreateBuffer>(
                                     "clCreateBuffer", context_, CL_MEM_READ_WRITE, size, nullptr);
  if (!allocate.image && !handle && handle.error().code == CL_INVALID_BUFFER_SIZE) {
    // Intel's GPUs pass their stated limit for a program that asks. Other drivers refuse the flag.
    constexpr cl_mem_flags unrestricted_size_intel = 1 << 23;
    auto larger = create<OwnedBuffer, &Api::clCreateBuffer>(
        "clCreateBuffer", context_, CL_MEM_READ_WRITE | unrestricted_size_intel, size, nullptr);
    if (larger) handle = std::move(larger);
  }
  SUREFOOT_TRY(handle);
  buffers_.emplace(id, Buffer{*std::move(handle), size, allocate.image});
  return {};
}

void Buffers::free(BufferId id) {
  constexpr std::size_t most_kept = 256;
  auto freed = buffers_.extract(id);
  if (freed) drop_views(freed.mapped());
  if (!freed || svm_.contains(id)) {
    freed = {};
    return svm_.free(id);
  }
  Buffer& buffer = freed.mapped();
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

Storage Buffers::whole(BufferId id) const {
  const Buffer& buffer = buffers_.at(id);
  return {buffer.handle.get(), buffer.shape ? &*buffer.shape : nullptr};
}

const void* Buffers::pointer_for(const BufferArgument& argument) const {
  const std::uint64_t start = buffers_.at(argument.buffer).address;
  return reinterpret_cast<void*>(start != 0 ? start + argument.offset + argument.interior : 0);
}

Result<cl_mem> Buffers::view(const BufferArgument& argument) {
  Buffer& buffer = buffers_.at(argument.buffer);
  const std::pair range(argument.offset + argument.interior, argument.size - argument.interior);
  if (range.first == 0 && range.second == buffer.size) return buffer.handle.get();
  if (const auto known = buffer.parts.find(range); known != buffer.parts.end()) {
    return known->second.get();
  }
  const cl_buffer_region region{range.first, range.second};
  auto part = create<OwnedBuffer, &Api::clCreateSubBuffer>("clCreateSubBuffer", buffer.handle.get(),
                                                           CL_MEM_READ_WRITE,
                                                           CL_BUFFER_CREATE_TYPE_REGION, &region);
  SUREFOOT_TRY(part);
  count_view(buffer, 1);
  return buffer.parts.emplace(range, *std::move(part)).first->second.get();
}

Result<cl_mem> Buffers::view(const ImageArgument& argument) {
  constexpr std::size_t weight_of_a_copy = 16;
  Buffer& buffer = buffers_.at(argument.buffer);
  const ImageShape& shape = argument.shape;
  if (buffer.shape == shape) return buffer.handle.get();
  const std::pair key(argument.offset, shape);
  if (const auto known = buffer.images.find(key); known != buffer.images.end()) {
    return known->second.handle.get();
  }
  ImageView image;
  const BufferArgument rest{argument.buffer, argument.offset, buffer.size - argument.offset};
  if (const auto memory = view(rest)) image.handle = images_.create_over(*memory, shape);
  if (!image.handle) {
    image.copy =
        ImageShape::packed(shape.type, shape.format, shape.width, shape.height, shape.depth);
    auto made = images_.create(*image.copy);
    SUREFOOT_TRY(made);
    image.handle = *std::move(made);
  }
  count_view(buffer, image.copy ? weight_of_a_copy : 1);
  return buffer.images.emplace(key, std::move(image)).first->second.handle.get();
}

std::optional<Storage> Buffers::copy_for(const ImageArgument& argument) const {
  const auto& images = buffers_.at(argument.buffer).images;
  const auto found = images.find({argument.offset, argument.shape});
  if (found == images.end() || !found->second.copy) return std::nullopt;
  return Storage{found->second.handle.get(), &*found->second.copy};
}

void Buffers::count_view(Buffer& buffer, std::size_t weight) {
  buffer.view_weight += weight;
  view_weight_ += weight;
}

void Buffers::drop_views(Buffer& buffer) {
  view_weight_ -= std::exchange(buffer.view_weight, 0);
  buffer.images.clear();
  buffer.parts.clear();
}

std::uint64_t Buffers::trim() {
  constexpr std::size_t most_weight = 1024;
  if (view_weight_ <= most_weight) return trims_;
  for (auto& [id, buffer] : buffers_) drop_views(buffer);
  return ++trims_;
}

}  // namespace surefoot::driver
