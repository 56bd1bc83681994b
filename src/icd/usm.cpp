// The calls of cl_intel_unified_shared_memory. Its allocations are shared virtual memory.

#include <algorithm>

#include "icd/answer.hpp"
#include "icd/dispatch.hpp"
#include "icd/kernel.hpp"
#include "icd/svm_transfer.hpp"

namespace surefoot::icd {
namespace {

cl_mem_alloc_flags_intel checked_usm_flags(const cl_mem_properties_intel* properties) {
  const auto list = property_list(properties, CL_INVALID_PROPERTY);
  if (list.size() <= 1) return 0;
  constexpr cl_mem_alloc_flags_intel placements =
      CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
  require(list.size() == 3 && list[0] == CL_MEM_ALLOC_FLAGS_INTEL &&
              (list[1] & ~(placements | CL_MEM_ALLOC_WRITE_COMBINED_INTEL)) == 0 &&
              (list[1] & placements) != placements,
          CL_INVALID_PROPERTY, "an allocation takes only valid CL_MEM_ALLOC_FLAGS_INTEL");
  return list[1];
}

/// `capabilities` is the query by which a device offers this type.
void* allocate_usm(cl_context handle, UsmTraits traits, cl_device_info capabilities,
                   const cl_mem_properties_intel* properties, size_t size, cl_uint alignment) {
  const auto context = checked<Context>(handle);
  const auto offers = [&](const std::shared_ptr<const Device>& device) {
    return device->offer.device.get<cl_bitfield>(capabilities) != 0;
  };
  const bool is_for_one = traits.device != nullptr || traits.type == CL_MEM_TYPE_DEVICE_INTEL;
  require(is_for_one ? offers(context->devices[context->index_of(traits.device)])
                     : std::ranges::any_of(context->devices, offers),
          CL_INVALID_OPERATION, "the device has no unified shared memory of that type");
  traits.flags = checked_usm_flags(properties);
  require_buffer_size(size, context->most(&Limits::buffer_size));
  const bool is_apart = traits.type == CL_MEM_TYPE_DEVICE_INTEL && !context->is_on_the_host;
  return context->svm.allocate(
      size, alignment, is_apart ? Coherence::by_mapping : Coherence::between_commands, traits);
}

void* allocate_on_host(cl_context context, const cl_mem_properties_intel* properties, size_t size,
                       cl_uint alignment) {
  return allocate_usm(context, {CL_MEM_TYPE_HOST_INTEL}, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL,
                      properties, size, alignment);
}

void* allocate_on_device(cl_context context, cl_device_id device,
                         const cl_mem_properties_intel* properties, size_t size,
                         cl_uint alignment) {
  return allocate_usm(context, {CL_MEM_TYPE_DEVICE_INTEL, device},
                      CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, properties, size, alignment);
}

void* allocate_shared(cl_context context, cl_device_id device,
                      const cl_mem_properties_intel* properties, size_t size, cl_uint alignment) {
  return allocate_usm(context, {CL_MEM_TYPE_SHARED_INTEL, device},
                      CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, properties, size,
                      alignment);
}

void free_usm_when_unused(cl_context handle, void* address) {
  const auto context = checked<Context>(handle);
  if (address == nullptr) return;
  const SvmPointer pointer = context->svm.checked(address);
  context->svm.free(address);
  context->core.await_users(pointer.allocation.get());
}

void get_allocation_info(cl_context handle, const void* address, cl_mem_info_intel query,
                         size_t capacity, void* value, size_t* size) {
  const SvmPointer pointer = checked<Context>(handle)->svm.find(address);
  const bool is_usm = pointer && pointer.interior != pointer.range().size &&
                      pointer.allocation->usm.type != CL_MEM_TYPE_UNKNOWN_INTEL;
  const UsmTraits traits = is_usm ? pointer.allocation->usm : UsmTraits();
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_MEM_ALLOC_TYPE_INTEL:
      return answer.value<cl_unified_shared_memory_type_intel>(traits.type);
    case CL_MEM_ALLOC_BASE_PTR_INTEL:
      return answer.value<void*>(is_usm ? pointer.range().address : nullptr);
    case CL_MEM_ALLOC_SIZE_INTEL:
      return answer.value<size_t>(is_usm ? pointer.range().size : 0);
    case CL_MEM_ALLOC_DEVICE_INTEL:
      return answer.value<cl_device_id>(traits.device);
    case CL_MEM_ALLOC_FLAGS_INTEL:
      return answer.value<cl_mem_alloc_flags_intel>(traits.flags);
    default:
      refuse_query(query);
  }
}

void set_usm_argument(cl_kernel kernel, cl_uint index, const void* address) {
  checked<Kernel>(kernel)->set_pointer(index, address);
}

void fill_usm(cl_command_queue queue, void* target, const void* pattern, size_t pattern_size,
              size_t size, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  Request request(queue, waits, wait_list, event);
  prepare_svm_fill(request, target, pattern, pattern_size, size);
  request.submit(CL_COMMAND_MEMFILL_INTEL);
}

void set_usm(cl_command_queue queue, void* target, cl_int value, size_t size, cl_uint waits,
             const cl_event* wait_list, cl_event* event) {
  const auto byte = static_cast<cl_uchar>(value);
  fill_usm(queue, target, &byte, 1, size, waits, wait_list, event);
}

void copy_usm(cl_command_queue queue, cl_bool blocking, void* target, const void* source,
              size_t size, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  Request request(queue, waits, wait_list, event);
  prepare_svm_copy(request, target, source, size);
  request.submit(CL_COMMAND_MEMCPY_INTEL, blocking);
}

void migrate_usm(cl_command_queue queue, const void* address, size_t size,
                 cl_mem_migration_flags flags, cl_uint waits, const cl_event* wait_list,
                 cl_event* event) {
  Request request(queue, waits, wait_list, event);
  check_svm_migration(request, address, size, flags);
  request.submit(CL_COMMAND_MIGRATEMEM_INTEL);
}

void advise_usm(cl_command_queue queue, const void* /*address*/, size_t /*size*/,
                cl_mem_advice_intel /*a hint*/, cl_uint waits, const cl_event* wait_list,
                cl_event* event) {
  Request(queue, waits, wait_list, event).submit(CL_COMMAND_MEMADVISE_INTEL);
}

}  // namespace

void* usm_call(std::string_view name) {
  for (const ExtensionCall& call : {
           SUREFOOT_EXTENSION(clHostMemAllocINTEL, allocate_on_host),
           SUREFOOT_EXTENSION(clDeviceMemAllocINTEL, allocate_on_device),
           SUREFOOT_EXTENSION(clSharedMemAllocINTEL, allocate_shared),
           SUREFOOT_EXTENSION(clMemFreeINTEL, free_svm),
           SUREFOOT_EXTENSION(clMemBlockingFreeINTEL, free_usm_when_unused),
           SUREFOOT_EXTENSION(clGetMemAllocInfoINTEL, get_allocation_info),
           SUREFOOT_EXTENSION(clSetKernelArgMemPointerINTEL, set_usm_argument),
           SUREFOOT_EXTENSION(clEnqueueMemFillINTEL, fill_usm),
           SUREFOOT_EXTENSION(clEnqueueMemsetINTEL, set_usm),
           SUREFOOT_EXTENSION(clEnqueueMemcpyINTEL, copy_usm),
           SUREFOOT_EXTENSION(clEnqueueMigrateMemINTEL, migrate_usm),
           SUREFOOT_EXTENSION(clEnqueueMemAdviseINTEL, advise_usm),
       }) {
    if (call.name == name) return call.address;
  }
  return nullptr;
}

}  // namespace surefoot::icd
