// To map is to read a range into host memory that stands for the buffer, and to unmap is to write
// it back. That memory is the program's own with CL_MEM_USE_HOST_PTR, and otherwise the mirror.

#include "icd/dispatch.hpp"
#include "icd/request.hpp"

namespace surefoot::icd {
namespace {

constexpr cl_map_flags reads_or_writes = CL_MAP_READ | CL_MAP_WRITE;

/// The Read or Write between a range of `memory` and the place where that range is mapped.
template <typename Transfer>
Transfer mapped_transfer(const Memory& memory, std::uint64_t offset, std::uint64_t size) {
  const Extent extent{size};
  const Layout in_buffer = packed(extent, memory.locate(offset, size));
  if (memory.host_pointer != nullptr) {
    return {memory.core->id(), in_buffer, extent, borrowed(memory.host_pointer),
            packed(extent, offset)};
  }
  const Mirror kind =
      (memory.flags & CL_MEM_ALLOC_HOST_PTR) != 0 ? Mirror::pinned : Mirror::ordinary;
  return {memory.core->id(), in_buffer, extent, unwrap(memory.core->mirror(kind)), in_buffer};
}

/// Without flags, a program means all that the buffer allows.
cl_map_flags effective_flags(const Memory& memory, cl_map_flags flags) {
  require((flags & ~reads_or_writes) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION,
          CL_INVALID_VALUE, "{:#x} are no valid flags for a mapping", flags);
  if (flags != 0) return flags;
  if ((memory.flags & CL_MEM_HOST_READ_ONLY) != 0) return CL_MAP_READ;
  return (memory.flags & CL_MEM_HOST_WRITE_ONLY) != 0 ? CL_MAP_WRITE : reads_or_writes;
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags asked,
                 size_t offset, size_t size, cl_uint waits, const cl_event* wait_list,
                 cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto memory = request.use(buffer);
  const cl_map_flags flags = effective_flags(*memory, asked);
  const bool writes = flags != CL_MAP_READ;
  if ((flags & CL_MAP_READ) != 0) memory->require_host_reads();
  if (writes) memory->require_host_writes();
  auto read = mapped_transfer<Read>(*memory, offset, size);
  void* address = read.host.get() + read.in_host.offset;
  if (flags != CL_MAP_WRITE_INVALIDATE_REGION) request.operation.command = std::move(read);
  request.submit(CL_COMMAND_MAP_BUFFER, blocking);
  memory->add_mapping({address, offset, size, writes});
  return address;
}

void unmap(cl_command_queue queue, cl_mem buffer, void* address, cl_uint waits,
           const cl_event* wait_list, cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto memory = request.use(buffer);
  const auto mapping = memory->take_mapping(address);
  require(mapping.has_value(), CL_INVALID_VALUE, "the buffer is not mapped at {}", address);
  if (mapping->writes) {
    request.operation.command = mapped_transfer<Write>(*memory, mapping->offset, mapping->size);
  }
  request.submit(CL_COMMAND_UNMAP_MEM_OBJECT);
}

}  // namespace

void add_mapping_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clEnqueueMapBuffer, map_buffer);
  SUREFOOT_OFFER(table, clEnqueueUnmapMemObject, unmap);
}

}  // namespace surefoot::icd
