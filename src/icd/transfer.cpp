// Reads, writes, copies, fills and migrations.

#include <bit>
#include <limits>
#include <span>

#include "icd/dispatch.hpp"
#include "icd/rectangle.hpp"
#include "icd/request.hpp"

namespace surefoot::icd {
namespace {

/// Refuses a box that is not inside `memory`. Returns where it lies in the whole buffer.
Layout locate_box(const Memory& memory, Layout layout, const Extent& extent) {
  const auto end = end_of(layout, extent);
  require(end.has_value(), CL_INVALID_VALUE, "the range is empty or lies beyond any address");
  layout.offset = memory.locate(layout.offset, *end - layout.offset);
  return layout;
}

/// For the start of a range that may be empty.
void require_inside(const Memory& memory, std::uint64_t offset) {
  require(offset <= memory.size, CL_INVALID_VALUE, "{} lies past the buffer's end", offset);
}

/// A Read or a Write.
template <typename Transfer>
Transfer host_transfer(const Memory& memory, const Layout& in_memory, const Extent& extent,
                       const void* host, const Layout& in_host) {
  const Layout in_buffer = locate_box(memory, in_memory, extent);
  require(host != nullptr, CL_INVALID_VALUE, "the host pointer is null");
  const auto room =
      std::numeric_limits<std::uintptr_t>::max() - std::bit_cast<std::uintptr_t>(host);
  require(*end_of(in_host, extent) <= room, CL_INVALID_VALUE,
          "the host's range lies beyond any address");
  if constexpr (std::is_same_v<Transfer, Read>) {
    memory.require_host_reads();
  } else {
    memory.require_host_writes();
  }
  return {memory.core->id(), in_buffer, extent, borrowed(host), in_host};
}

template <typename Transfer, typename Host, cl_command_type type>
void transfer_range(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                    size_t size, Host* host, cl_uint waits, const cl_event* wait_list,
                    cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto memory = request.use(buffer);
  if (const Extent extent{size}; size != 0) {
    request.operation.command =
        host_transfer<Transfer>(*memory, packed(extent, offset), extent, host, packed(extent));
  } else {
    require_inside(*memory, offset);
  }
  request.submit(type, blocking);
}

template <typename Transfer, typename Host, cl_command_type type>
void transfer_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                        const size_t* buffer_origin, const size_t* host_origin,
                        const size_t* region, size_t buffer_row_pitch, size_t buffer_slice_pitch,
                        size_t host_row_pitch, size_t host_slice_pitch, Host* host, cl_uint waits,
                        const cl_event* wait_list, cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto memory = request.use(buffer);
  const Extent extent = checked_extent(region);
  request.operation.command = host_transfer<Transfer>(
      *memory, checked_layout(buffer_origin, buffer_row_pitch, buffer_slice_pitch, extent), extent,
      host, checked_layout(host_origin, host_row_pitch, host_slice_pitch, extent));
  request.submit(type, blocking);
}

Copy checked_copy(const Memory& source, const Layout& in_source, const Memory& target,
                  const Layout& in_target, const Extent& extent) {
  const Copy copy{source.core->id(), locate_box(source, in_source, extent), target.core->id(),
                  locate_box(target, in_target, extent), extent};
  require(copy.source != copy.target || !boxes_overlap(copy.in_source, copy.in_target, extent),
          CL_MEM_COPY_OVERLAP, "the source and the target overlap");
  return copy;
}

void copy_range(cl_command_queue queue, cl_mem source_handle, cl_mem target_handle,
                size_t source_offset, size_t target_offset, size_t size, cl_uint waits,
                const cl_event* wait_list, cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto source = request.use(source_handle);
  const auto target = request.use(target_handle);
  if (const Extent extent{size}; size != 0) {
    request.operation.command = checked_copy(*source, packed(extent, source_offset), *target,
                                             packed(extent, target_offset), extent);
  } else {
    require_inside(*source, source_offset);
    require_inside(*target, target_offset);
  }
  request.submit(CL_COMMAND_COPY_BUFFER);
}

void copy_rectangle(cl_command_queue queue, cl_mem source_handle, cl_mem target_handle,
                    const size_t* source_origin, const size_t* target_origin, const size_t* region,
                    size_t source_row_pitch, size_t source_slice_pitch, size_t target_row_pitch,
                    size_t target_slice_pitch, cl_uint waits, const cl_event* wait_list,
                    cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto source = request.use(source_handle);
  const auto target = request.use(target_handle);
  const Extent extent = checked_extent(region);
  const Layout from = checked_layout(source_origin, source_row_pitch, source_slice_pitch, extent);
  const Layout to = checked_layout(target_origin, target_row_pitch, target_slice_pitch, extent);
  require(source != target || from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch,
          CL_INVALID_VALUE, "both pitches differ within one buffer");
  request.operation.command = checked_copy(*source, from, *target, to, extent);
  request.submit(CL_COMMAND_COPY_BUFFER_RECT);
}

void fill(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
          size_t offset, size_t size, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto memory = request.use(buffer);
  Bytes bytes = checked_pattern(pattern, pattern_size, offset, size);
  require_inside(*memory, offset);
  if (size != 0) {
    request.operation.command =
        Fill{memory->core->id(), memory->locate(offset, size), size, std::move(bytes)};
  }
  request.submit(CL_COMMAND_FILL_BUFFER);
}

/// Data moves when a command needs it, so this only orders.
void migrate(cl_command_queue queue, cl_uint count, const cl_mem* buffers,
             cl_mem_migration_flags flags, cl_uint waits, const cl_event* wait_list,
             cl_event* event) {
  Request request(queue, waits, wait_list, event);
  require(count != 0 && buffers != nullptr, CL_INVALID_VALUE, "no buffer is given");
  for (cl_mem buffer : std::span(buffers, count)) request.use_any(buffer);
  require_migration_flags(flags);
  request.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS);
}

}  // namespace

void add_transfer_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clEnqueueReadBuffer, (transfer_range<Read, void, CL_COMMAND_READ_BUFFER>));
  SUREFOOT_OFFER(table, clEnqueueWriteBuffer,
                 (transfer_range<Write, const void, CL_COMMAND_WRITE_BUFFER>));
  SUREFOOT_OFFER(table, clEnqueueReadBufferRect,
                 (transfer_rectangle<Read, void, CL_COMMAND_READ_BUFFER_RECT>));
  SUREFOOT_OFFER(table, clEnqueueWriteBufferRect,
                 (transfer_rectangle<Write, const void, CL_COMMAND_WRITE_BUFFER_RECT>));
  SUREFOOT_OFFER(table, clEnqueueCopyBuffer, copy_range);
  SUREFOOT_OFFER(table, clEnqueueCopyBufferRect, copy_rectangle);
  SUREFOOT_OFFER(table, clEnqueueFillBuffer, fill);
  SUREFOOT_OFFER(table, clEnqueueMigrateMemObjects, migrate);
}

}  // namespace surefoot::icd
