#include "backends/opencl/svm_blocks.hpp"

#include "backends/opencl/quirks.hpp"
#include "hal/features.hpp"
#include "platform/fixed_address.hpp"

namespace surefoot::driver {
namespace {

bool reaches_whole_process(const DeviceInfo& device) {
  const bool claims_to =
      (device.get<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
  return (device.get<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0 &&
         (claims_to || quirks_of(device).cpu_takes_any_pointer);
}

Error no_shared_memory(std::string reason) {
  return {Fault::device, CL_MEM_OBJECT_ALLOCATION_FAILURE, std::move(reason)};
}

}  // namespace

SvmBlocks::SvmBlocks(cl_context context, const DeviceInfo& device)
    : context_(context),
      has_svm_(svm_capabilities(device) != 0),
      takes_any_address_(has_svm_ && reaches_whole_process(device)) {}

Result<std::byte*> SvmBlocks::from_driver(BufferId id, std::uint64_t size) {
  if (const auto known = blocks_.find(id); known != blocks_.end()) return known->second.get();
  // An older driver's table of functions ends before clSVMAlloc.
  if (!has_svm_) return no_shared_memory("the device has no shared virtual memory");
  // Drivers refuse an alignment as large as a page.
  const std::uint64_t room = addresses_taken(size) + os::page_size();
  void* given = call<&Api::clSVMAlloc>(context_, CL_MEM_READ_WRITE, room, 0);
  if (given == nullptr) return no_shared_memory("clSVMAlloc gave no memory");
  auto* start =
      reinterpret_cast<std::byte*>(os::whole_pages(reinterpret_cast<std::uintptr_t>(given)));
  blocks_[id] = HostMemory(start, [context = context_, given](std::byte* /*start*/) {
    call<&Api::clSVMFree>(context, given);
  });
  return start;
}

Result<std::vector<std::uint64_t>> SvmBlocks::reserve(const Reserve& reserve) {
  if (takes_any_address_) return std::vector<std::uint64_t>();
  const auto start = from_driver(reserve.buffer, reserve.size);
  SUREFOOT_TRY(start);
  return std::vector<std::uint64_t>{reinterpret_cast<std::uintptr_t>(*start)};
}

Result<OwnedBuffer> SvmBlocks::allocate(const Allocate& allocate) {
  if (takes_any_address_ && !contains(allocate.buffer)) {
    auto pages = os::map_private_at(allocate.address, addresses_taken(allocate.size));
    if (!pages) return no_shared_memory(pages.error().message);
    blocks_[allocate.buffer] = *std::move(pages);
  }
  const auto start = from_driver(allocate.buffer, allocate.size);
  SUREFOOT_TRY(start);
  if (reinterpret_cast<std::uintptr_t>(*start) != allocate.address) {
    return no_shared_memory(
        "the driver cannot put shared virtual memory at the addresses that the program has");
  }
  auto buffer = create<OwnedBuffer, &Api::clCreateBuffer>(
      "clCreateBuffer", context_, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, allocate.size, *start);
  if (buffer && !takes_any_address_ &&
      ask<cl_bool, &Api::clGetMemObjectInfo>(buffer->get(), CL_MEM_USES_SVM_POINTER) != CL_TRUE) {
    return no_shared_memory("the driver lays no buffer over its shared virtual memory");
  }
  return buffer;
}

Result<void> SvmBlocks::declare(cl_kernel kernel, const Reach* reachable) const {
  if (takes_any_address_) return {};
  std::vector<const void*> starts;
  if (reachable != nullptr) {
    for (const BufferArgument& one : reachable->buffers)
      starts.push_back(blocks_.at(one.buffer).get());
  }
  const void* none = nullptr;
  const cl_int status = call<&Api::clSetKernelExecInfo>(
      kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, starts.size() * sizeof(void*),
      static_cast<const void*>(starts.empty() ? &none : starts.data()));
  // Drivers differ over whether a list may be empty.
  return check("clSetKernelExecInfo", starts.empty() ? CL_SUCCESS : status);
}

}  // namespace surefoot::driver
