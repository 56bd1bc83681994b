#include "icd/memory.hpp"

#include <algorithm>

#include "icd/answer.hpp"
#include "icd/dispatch.hpp"
#include "icd/memory_flags.hpp"
#include "platform/private_after_fork.hpp"
#include "runtime/coherence.hpp"

namespace surefoot::icd {
namespace {

/// Drivers take these without listing an extension for them.
constexpr cl_mem_flags persistent_memory_amd = 1 << 6;
constexpr cl_mem_flags unrestricted_size_intel = 1 << 23;

cl_mem_flags vendor_flags(const DeviceInfo& device) {
  if (device.platform_vendor.starts_with("Intel")) return unrestricted_size_intel;
  return device.platform_vendor.starts_with("Advanced Micro Devices") ? persistent_memory_amd : 0;
}

std::uint64_t stated_size(const Image& image) {
  return image.in_host.depth * image.in_host.slice_pitch;
}

cl_mem create_buffer(cl_context context_handle, cl_mem_flags flags, size_t size, void* contents) {
  auto context = checked<Context>(context_handle);
  const DeviceInfo& device = context->devices.front()->offer.device;
  require_valid_flags(flags, kernel_access | host_access | placement | vendor_flags(device));
  const std::uint64_t largest = (flags & unrestricted_size_intel) != 0
                                    ? device.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE)
                                    : context->most(&Limits::buffer_size);
  require_buffer_size(size, largest);
  require((contents != nullptr) == ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0),
          CL_INVALID_HOST_PTR, "a host pointer and a flag that uses it must come together");
  void* kept = (flags & CL_MEM_USE_HOST_PTR) != 0 ? contents : nullptr;
  // A buffer that starts between the places where one can is left to be a copy.
  if (const SvmPointer svm = kept != nullptr ? context->svm.find(kept) : SvmPointer();
      svm && svm.interior % SvmHeap::least_alignment == 0) {
    return create<Memory>(std::move(context), svm, flags, size)->handle();
  }
  auto core = unwrap(context->core.create_buffer(size, kept != nullptr ? nullptr : contents));
  if (kept != nullptr && context->is_on_the_host) {
    unwrap(context->coherence->bind(*core, kept, (flags & CL_MEM_READ_ONLY) == 0));
  }
  return create<Memory>(std::move(context), std::move(core), flags, kept)->handle();
}

cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties* properties,
                                     cl_mem_flags flags, size_t size, void* contents) {
  validate(context);
  require(properties == nullptr || properties[0] == 0, CL_INVALID_PROPERTY,
          "buffers have no properties here");
  cl_mem buffer = create_buffer(context, flags, size, contents);
  checked<Memory>(buffer)->has_property_list = properties != nullptr;
  return buffer;
}

/// NVIDIA's own flags ask for memory on the host, or for a pinned mirror of it.
cl_mem create_nvidia_buffer(cl_context context, cl_mem_flags flags, cl_bitfield nvidia_flags,
                            size_t size, void* contents) {
  const bool is_pinned = nvidia_flags != 0 && (flags & CL_MEM_USE_HOST_PTR) == 0;
  return create_buffer(context, is_pinned ? flags | CL_MEM_ALLOC_HOST_PTR : flags, size, contents);
}

cl_mem create_sub_buffer(cl_mem parent_handle, cl_mem_flags asked, cl_buffer_create_type type,
                         const void* description) {
  const auto parent = checked<Memory>(parent_handle);
  require(!parent->parent && !parent->image, CL_INVALID_MEM_OBJECT,
          "only a whole buffer can have sub-buffers");
  const cl_mem_flags flags = inherited_flags(asked, parent->flags);
  require(type == CL_BUFFER_CREATE_TYPE_REGION && description != nullptr, CL_INVALID_VALUE,
          "no region is given");
  const auto region = *static_cast<const cl_buffer_region*>(description);
  require(region.size != 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
  const std::uint64_t origin = parent->locate(region.origin, region.size) - parent->origin;
  const std::uint64_t alignment = parent->context->most(&Limits::buffer_alignment);
  require(origin % alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET,
          "the origin {} is no multiple of {}", origin, alignment);
  return create<Memory>(parent, flags, region)->handle();
}

void get_memory_info(cl_mem handle, cl_mem_info query, size_t capacity, void* value, size_t* size) {
  const auto memory = checked<Memory>(handle);
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_MEM_TYPE:
      return answer.value<cl_mem_object_type>(
          memory->image ? object_type_of(memory->image->shape.type) : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
      return answer.value<cl_mem_flags>(memory->flags);
    case CL_MEM_SIZE:
      return answer.value<size_t>(memory->size);
    case CL_MEM_HOST_PTR:
      return answer.value<void*>(memory->host_pointer);
    case CL_MEM_MAP_COUNT:
      return answer.value<cl_uint>(memory->mapping_count());
    case CL_MEM_REFERENCE_COUNT:
      return answer.value<cl_uint>(memory->references());
    case CL_MEM_CONTEXT:
      return answer.value<cl_context>(memory->context->handle());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return answer.value<cl_mem>(memory->parent ? memory->parent->handle() : nullptr);
    case CL_MEM_OFFSET:
      return answer.value<size_t>(
          memory->image || !memory->parent ? 0 : memory->origin - memory->parent->origin);
    case CL_MEM_USES_SVM_POINTER:
      return answer.value<cl_bool>(memory->svm ? CL_TRUE : CL_FALSE);
    case CL_MEM_PROPERTIES:
      return memory->has_property_list ? answer.value<cl_mem_properties>(0) : answer.bytes({});
    default:
      refuse_query(query);
  }
}

void set_destructor_callback(cl_mem handle, DestructorCallbacks<cl_mem>::Function callback,
                             void* user_data) {
  checked<Memory>(handle)->destructor_callbacks.add(callback, user_data);
}

}  // namespace

Memory::Memory(std::shared_ptr<Context> context, std::shared_ptr<Buffer> core, cl_mem_flags flags,
               void* host_pointer, const std::optional<Image>& image)
    : context(std::move(context)),
      core(std::move(core)),
      flags(flags),
      origin(0),
      size(image ? stated_size(*image) : this->core->size()),
      image(image),
      host_pointer(static_cast<std::byte*>(host_pointer)),
      initial_copy(host_pointer != nullptr && !this->context->is_on_the_host
                       ? std::make_shared<InitialCopy>(
                             this->context->core, this->core, host_pointer,
                             image ? Layout{0, image->in_host.row_pitch, image->in_host.slice_pitch}
                                   : Layout())
                       : nullptr) {}

Memory::Memory(std::shared_ptr<Context> context, const SvmPointer& start, cl_mem_flags flags,
               std::uint64_t size)
    : context(std::move(context)),
      core(start.range().buffer),
      flags(flags),
      origin(start.locate(size, CL_INVALID_BUFFER_SIZE)),
      size(size),
      host_pointer(start.range().address + start.interior),
      svm(start.allocation) {}

Memory::Memory(const std::shared_ptr<Memory>& parent, cl_mem_flags flags,
               const cl_buffer_region& region)
    : context(parent->context),
      parent(parent),
      core(parent->core),
      flags(flags),
      origin(parent->origin + region.origin),
      size(region.size),
      host_pointer(parent->host_pointer != nullptr ? parent->host_pointer + region.origin
                                                   : nullptr),
      initial_copy(parent->initial_copy),
      svm(parent->svm) {}

Memory::Memory(const std::shared_ptr<Memory>& parent, cl_mem_flags flags, const Image& image)
    : context(parent->context),
      parent(parent),
      core(parent->core),
      flags(flags),
      origin(parent->origin),
      size(stated_size(image)),
      image(image),
      host_pointer(parent->host_pointer),
      initial_copy(parent->initial_copy),
      svm(parent->svm) {}

std::uint64_t Memory::locate(std::uint64_t offset, std::uint64_t length) const {
  require(length != 0, CL_INVALID_VALUE, "the range is empty");
  require(offset <= size && length <= size - offset, CL_INVALID_VALUE,
          "{} bytes at {} overrun a buffer of {}", length, offset, size);
  return origin + offset;
}

void Memory::require_host_reads() const {
  require((flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0, CL_INVALID_OPERATION,
          "the buffer's flags forbid the host to read it");
}

void Memory::require_host_writes() const {
  require((flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0, CL_INVALID_OPERATION,
          "the buffer's flags forbid the host to write it");
}

void Memory::add_mapping(const Mapping& mapping) {
  const std::scoped_lock lock(mutex_);
  mappings_.emplace_back(mapping).fork_snapshot =
      os::snapshot_on_fork(mapping.address, mapping.size);
}

std::optional<Mapping> Memory::take_mapping(const void* address) {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::find_if(mappings_.rbegin(), mappings_.rend(),
                   [&](const Mapping& mapping) { return mapping.address == address; });
  if (found == mappings_.rend()) return std::nullopt;
  Mapping mapping = std::move(*found);
  mappings_.erase(std::prev(found.base()));
  return mapping;
}

std::size_t Memory::mapping_count() const {
  const std::scoped_lock lock(mutex_);
  return mappings_.size();
}

void require_buffer_size(std::uint64_t size, std::uint64_t largest) {
  require(size != 0 && size <= largest, CL_INVALID_BUFFER_SIZE,
          "a buffer holds from 1 to {} bytes, not {}", largest, size);
}

ExtensionCall nvidia_buffer_call() {
  return SUREFOOT_EXTENSION(clCreateBufferNV, create_nvidia_buffer);
}

void add_memory_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clCreateBuffer, create_buffer);
  SUREFOOT_OFFER(table, clCreateBufferWithProperties, create_buffer_with_properties);
  SUREFOOT_OFFER(table, clCreateSubBuffer, create_sub_buffer);
  SUREFOOT_OFFER(table, clRetainMemObject, retain<cl_mem>);
  SUREFOOT_OFFER(table, clReleaseMemObject, release<cl_mem>);
  SUREFOOT_OFFER(table, clGetMemObjectInfo, get_memory_info);
  SUREFOOT_OFFER(table, clSetMemObjectDestructorCallback, set_destructor_callback);
}

}  // namespace surefoot::icd
