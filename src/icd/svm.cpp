// The calls of OpenCL's shared virtual memory.

#include <algorithm>
#include <span>

#include "icd/dispatch.hpp"
#include "icd/kernel.hpp"
#include "icd/memory_flags.hpp"
#include "icd/svm_transfer.hpp"

namespace surefoot::icd {
namespace {

using FreeFunction = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);

bool has_svm(const Context& context, cl_device_svm_capabilities wanted) {
  return std::ranges::any_of(context.devices, [&](const auto& device) {
    const auto offered = device->offer.device.template get<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES);
    return (offered & wanted) == wanted;
  });
}

void require_svm(const Context& context) {
  require(has_svm(context, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER), CL_INVALID_OPERATION,
          "the device has no shared virtual memory");
}

Request svm_request(cl_command_queue queue, cl_uint waits, const cl_event* wait_list,
                    cl_event* event) {
  Request request(queue, waits, wait_list, event);
  require_svm(request.context());
  return request;
}

void* allocate_svm(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  const auto context = checked<Context>(handle);
  require_svm(*context);
  require_valid_flags(flags, kernel_access | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
  const bool is_fine = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
  require(!is_fine || has_svm(*context, CL_DEVICE_SVM_FINE_GRAIN_BUFFER), CL_INVALID_VALUE,
          "the device has no fine-grained memory");
  require(
      (flags & CL_MEM_SVM_ATOMICS) == 0 || (is_fine && has_svm(*context, CL_DEVICE_SVM_ATOMICS)),
      CL_INVALID_VALUE, "atomics with the host need fine-grained memory on the CPU engine");
  require_buffer_size(size, context->most(&Limits::buffer_size));
  return context->svm.allocate(
      size, alignment,
      is_fine || context->is_on_the_host ? Coherence::between_commands : Coherence::by_mapping);
}

/// Frees memory when the operation that keeps it ends.
struct PendingFree {
  PendingFree() = default;
  PendingFree(const PendingFree&) = delete;
  PendingFree& operator=(const PendingFree&) = delete;
  ~PendingFree() {
    if (!queue) return;
    if (function != nullptr) {
      function(queue->handle(), addresses.size(), addresses.data(), user_data);
      return;
    }
    for (void* address : addresses) dispatch_table.clSVMFree(queue->context->handle(), address);
  }

  std::shared_ptr<Queue> queue;  ///< Null until the operation has been accepted.
  std::vector<void*> addresses;
  FreeFunction function = nullptr;
  void* user_data = nullptr;
};

void enqueue_svm_free(cl_command_queue queue, cl_uint count, void** addresses,
                      FreeFunction function, void* user_data, cl_uint waits,
                      const cl_event* wait_list, cl_event* event) {
  Request request = svm_request(queue, waits, wait_list, event);
  require_list(static_cast<const void*>(addresses), count, "pointers");
  const auto pending = std::make_shared<PendingFree>();
  pending->addresses.assign(addresses, addresses + count);
  pending->function = function;
  pending->user_data = user_data;
  request.operation.uses.push_back(pending);
  request.submit(CL_COMMAND_SVM_FREE);
  pending->queue = checked<Queue>(queue);
}

void copy_svm(cl_command_queue queue, cl_bool blocking, void* target, const void* source,
              size_t size, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  Request request = svm_request(queue, waits, wait_list, event);
  prepare_svm_copy(request, target, source, size);
  request.submit(CL_COMMAND_SVM_MEMCPY, blocking);
}

void fill_svm(cl_command_queue queue, void* target, const void* pattern, size_t pattern_size,
              size_t size, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  Request request = svm_request(queue, waits, wait_list, event);
  prepare_svm_fill(request, target, pattern, pattern_size, size);
  request.submit(CL_COMMAND_SVM_MEMFILL);
}

/// A Read or a Write between an allocation and the host's memory at its own addresses.
template <typename Transfer>
void prepare_in_place(Request& request, const SvmPointer& pointer, std::uint64_t size) {
  const Extent extent{size};
  request.operation.command =
      Transfer{pointer.buffer(), packed(extent, pointer.locate(size)), extent,
               borrowed(pointer.range().address + pointer.interior), packed(extent)};
  request.operation.uses.push_back(pointer.allocation);
}

void map_svm(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* address,
             size_t size, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  Request request = svm_request(queue, waits, wait_list, event);
  SvmAllocations& svm = request.context().svm;
  require_map_flags(flags);
  require(size != 0, CL_INVALID_VALUE, "the range is empty");
  prepare_in_place<Read>(request, svm.checked(address), size);
  if (flags == CL_MAP_WRITE_INVALIDATE_REGION) request.operation.command.reset();
  request.submit(CL_COMMAND_SVM_MAP, blocking);
  svm.add_mapping(address, flags != CL_MAP_READ ? size : 0);
}

void unmap_svm(cl_command_queue queue, void* address, cl_uint waits, const cl_event* wait_list,
               cl_event* event) {
  Request request = svm_request(queue, waits, wait_list, event);
  SvmAllocations& svm = request.context().svm;
  const SvmPointer pointer = svm.checked(address);
  if (const std::uint64_t size = svm.take_mapping(address)) {
    prepare_in_place<Write>(request, pointer, size);
  }
  request.submit(CL_COMMAND_SVM_UNMAP);
}

void migrate_svm(cl_command_queue queue, cl_uint count, const void** addresses, const size_t* sizes,
                 cl_mem_migration_flags flags, cl_uint waits, const cl_event* wait_list,
                 cl_event* event) {
  Request request = svm_request(queue, waits, wait_list, event);
  require(count != 0 && addresses != nullptr, CL_INVALID_VALUE, "no pointer is given");
  for (cl_uint index = 0; index < count; ++index) {
    check_svm_migration(request, addresses[index], sizes != nullptr ? sizes[index] : 0, flags);
  }
  request.submit(CL_COMMAND_SVM_MIGRATE_MEM);
}

void set_svm_argument(cl_kernel handle, cl_uint index, const void* address) {
  const auto kernel = checked<Kernel>(handle);
  require_svm(*kernel->program->context);
  kernel->set_pointer(index, address);
}

/// Every launch may reach all of the context's shared virtual memory, whichever parts are named.
void set_execution_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                        const void* value) {
  const auto kernel = checked<Kernel>(handle);
  require_svm(*kernel->program->context);
  switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
      require(size % sizeof(void*) == 0 && (value != nullptr || size == 0), CL_INVALID_VALUE,
              "{} bytes at {} are no list of pointers", size, value);
      return kernel->declare_reach(size != 0);
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
      require(size == sizeof(cl_bool) && value != nullptr, CL_INVALID_VALUE,
              "{} bytes at {} are no cl_bool", size, value);
      return require(name != CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM ||
                         *static_cast<const cl_bool*>(value) == CL_FALSE,
                     CL_INVALID_OPERATION, "kernels reach only memory that is allocated for them");
    default:
      refuse(CL_INVALID_VALUE, "{:#x} is no kind of execution information", name);
  }
}

}  // namespace

void add_svm_calls(cl_icd_dispatch& table) {
  // These two have no status.
  table.clSVMAlloc = [](auto... arguments) {
    return Entry<"clSVMAlloc", &allocate_svm>::call(arguments..., nullptr);
  };
  table.clSVMFree = [](auto... arguments) { Entry<"clSVMFree", &free_svm>::call(arguments...); };
  SUREFOOT_OFFER(table, clEnqueueSVMFree, enqueue_svm_free);
  SUREFOOT_OFFER(table, clEnqueueSVMMemcpy, copy_svm);
  SUREFOOT_OFFER(table, clEnqueueSVMMemFill, fill_svm);
  SUREFOOT_OFFER(table, clEnqueueSVMMap, map_svm);
  SUREFOOT_OFFER(table, clEnqueueSVMUnmap, unmap_svm);
  SUREFOOT_OFFER(table, clEnqueueSVMMigrateMem, migrate_svm);
  SUREFOOT_OFFER(table, clSetKernelArgSVMPointer, set_svm_argument);
  SUREFOOT_OFFER(table, clSetKernelExecInfo, set_execution_info);
}

}  // namespace surefoot::icd
