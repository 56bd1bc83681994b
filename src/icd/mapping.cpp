// To map is to read a range into host memory that stands for the buffer, and to unmap is to write
// it back. That memory is the program's own with CL_MEM_USE_HOST_PTR, and otherwise the mirror.

#include "icd/dispatch.hpp"
#include "icd/image.hpp"
#include "icd/rectangle.hpp"
#include "icd/request.hpp"

namespace surefoot::icd {
namespace {

constexpr cl_map_flags reads_or_writes = CL_MAP_READ | CL_MAP_WRITE;

/// Without flags, a program means all that the buffer allows.
cl_map_flags effective_flags(const Memory& memory, cl_map_flags flags) {
  require_map_flags(flags);
  if (flags != 0) return flags;
  if ((memory.flags & CL_MEM_HOST_READ_ONLY) != 0) return CL_MAP_READ;
  return (memory.flags & CL_MEM_HOST_WRITE_ONLY) != 0 ? CL_MAP_WRITE : reads_or_writes;
}

/// `box.in_host` counts from the object's host pointer.
void* map_box(Request& request, Memory& memory, const MemoryBox& box, cl_map_flags asked,
              cl_command_type type, cl_bool blocking) {
  const cl_map_flags flags = effective_flags(memory, asked);
  const bool writes = flags != CL_MAP_READ;
  if ((flags & CL_MAP_READ) != 0) memory.require_host_reads();
  if (writes) memory.require_host_writes();
  Read read{memory.core->id(), box.in_buffer, box.extent, borrowed(memory.host_pointer),
            box.in_host};
  if (memory.host_pointer == nullptr) {
    const bool is_pinned = (memory.flags & CL_MEM_ALLOC_HOST_PTR) != 0;
    read.host = unwrap(memory.core->mirror(is_pinned ? Mirror::pinned : Mirror::ordinary));
    read.in_host = box.in_buffer;
  }
  read = with_rows_joined(std::move(read));
  const Mapping mapping{read.host.get() + read.in_host.offset,
                        range_of(read.in_host, read.extent).size(),
                        writes,
                        {read.buffer, read.in_buffer, read.extent, read.host, read.in_host}};
  if (flags != CL_MAP_WRITE_INVALIDATE_REGION) request.operation.command = std::move(read);
  request.submit(type, blocking);
  memory.add_mapping(mapping);
  return mapping.address;
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 size_t offset, size_t size, cl_uint waits, const cl_event* wait_list,
                 cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto memory = request.use(buffer);
  const MemoryBox range{{size}, {memory->locate(offset, size)}, {offset}};
  return map_box(request, *memory, range, flags, CL_COMMAND_MAP_BUFFER, blocking);
}

void* map_image(cl_command_queue queue, cl_mem handle, cl_bool blocking, cl_map_flags flags,
                const size_t* origin, const size_t* region, size_t* row_pitch, size_t* slice_pitch,
                cl_uint waits, const cl_event* wait_list, cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto image = request.use_image(handle);
  const MemoryBox box = checked_box(*image, origin, region);
  const ImageShape& shape = image->image->in_host;
  require(row_pitch != nullptr && (slice_pitch != nullptr || reported_slice_pitch(shape) == 0),
          CL_INVALID_VALUE, "there is no room for a pitch");
  void* address = map_box(request, *image, box, flags, CL_COMMAND_MAP_IMAGE, blocking);
  *row_pitch = shape.row_pitch;
  if (slice_pitch != nullptr) *slice_pitch = reported_slice_pitch(shape);
  return address;
}

void unmap(cl_command_queue queue, cl_mem buffer, void* address, cl_uint waits,
           const cl_event* wait_list, cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto memory = request.use_any(buffer);
  auto mapping = memory->take_mapping(address);
  require(mapping.has_value(), CL_INVALID_VALUE, "the buffer is not mapped at {}", address);
  if (mapping->writes) request.operation.command = std::move(mapping->write_back);
  request.submit(CL_COMMAND_UNMAP_MEM_OBJECT);
}

}  // namespace

void add_mapping_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clEnqueueMapBuffer, map_buffer);
  SUREFOOT_OFFER(table, clEnqueueMapImage, map_image);
  SUREFOOT_OFFER(table, clEnqueueUnmapMemObject, unmap);
}

}  // namespace surefoot::icd
