// Reads, writes, copies and fills of images, which all become commands on boxes of bytes.

#include <bit>
#include <limits>

#include "hal/accesses.hpp"
#include "hal/pixels.hpp"
#include "icd/dispatch.hpp"
#include "icd/image.hpp"
#include "icd/rectangle.hpp"
#include "icd/request.hpp"

namespace surefoot::icd {
namespace {

Layout checked_host_layout(const ImageShape& shape, const Extent& extent, const void* host,
                           size_t row_pitch, size_t slice_pitch) {
  require(host != nullptr, CL_INVALID_VALUE, "the host pointer is null");
  if (row_pitch == 0) row_pitch = extent.width;
  require(row_pitch >= extent.width, CL_INVALID_VALUE, "a row pitch of {} is less than a row of {}",
          row_pitch, extent.width);
  if (shape.type == ImageType::image1d_array && slice_pitch != 0) {
    require(slice_pitch >= row_pitch, CL_INVALID_VALUE,
            "a slice pitch of {} is less than a row of {}", slice_pitch, row_pitch);
    row_pitch = slice_pitch;
  }
  Layout layout{0, row_pitch};
  const bool wraps = __builtin_mul_overflow(row_pitch, extent.rows, &layout.slice_pitch);
  if (extent.slices > 1 && slice_pitch != 0) {
    require(slice_pitch >= layout.slice_pitch, CL_INVALID_VALUE,
            "a slice pitch of {} is less than {} rows of {}", slice_pitch, extent.rows, row_pitch);
    layout.slice_pitch = slice_pitch;
  }
  const auto end = end_of(layout, extent);
  const auto room =
      std::numeric_limits<std::uintptr_t>::max() - std::bit_cast<std::uintptr_t>(host);
  require(!wraps && end && *end <= room, CL_INVALID_VALUE,
          "the host's range lies beyond any address");
  return layout;
}

template <typename Transfer, typename Host, cl_command_type type>
void transfer_image(cl_command_queue queue, cl_mem handle, cl_bool blocking, const size_t* origin,
                    const size_t* region, size_t row_pitch, size_t slice_pitch, Host* host,
                    cl_uint waits, const cl_event* wait_list, cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto image = request.use_image(handle);
  const MemoryBox box = checked_box(*image, origin, region);
  const Layout in_host =
      checked_host_layout(image->image->shape, box.extent, host, row_pitch, slice_pitch);
  if constexpr (std::is_same_v<Transfer, Read>) {
    image->require_host_reads();
  } else {
    image->require_host_writes();
  }
  request.operation.command = with_rows_joined(
      Transfer{image->core->id(), box.in_buffer, box.extent, borrowed(host), in_host});
  request.submit(type, blocking);
}

/// An image may share its memory with a buffer or with another image.
Copy require_apart(const Copy& copy) {
  require(copy.source != copy.target || !boxes_overlap(copy.in_source, copy.in_target, copy.extent),
          CL_MEM_COPY_OVERLAP, "the source and the target overlap");
  return copy;
}

void copy_image(cl_command_queue queue, cl_mem source_handle, cl_mem target_handle,
                const size_t* source_origin, const size_t* target_origin, const size_t* region,
                cl_uint waits, const cl_event* wait_list, cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto source = request.use_image(source_handle);
  const auto target = request.use_image(target_handle);
  require(source->image->shape.format == target->image->shape.format, CL_IMAGE_FORMAT_MISMATCH,
          "the two images have different formats");
  const MemoryBox from = checked_box(*source, source_origin, region);
  const MemoryBox to = checked_box(*target, target_origin, region);
  request.operation.command = require_apart(
      {source->core->id(), from.in_buffer, target->core->id(), to.in_buffer, from.extent});
  request.submit(CL_COMMAND_COPY_IMAGE);
}

Copy image_to_buffer(const Memory& image, const size_t* origin, const size_t* region,
                     const Memory& buffer, size_t offset) {
  const MemoryBox box = checked_box(image, origin, region);
  const Layout in_buffer = packed(box.extent, buffer.locate(offset, box.extent.bytes()));
  return require_apart({image.core->id(), box.in_buffer, buffer.core->id(), in_buffer, box.extent});
}

void copy_image_to_buffer(cl_command_queue queue, cl_mem source, cl_mem target,
                          const size_t* origin, const size_t* region, size_t offset, cl_uint waits,
                          const cl_event* wait_list, cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto image = request.use_image(source);
  request.operation.command = image_to_buffer(*image, origin, region, *request.use(target), offset);
  request.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER);
}

void copy_buffer_to_image(cl_command_queue queue, cl_mem source, cl_mem target, size_t offset,
                          const size_t* origin, const size_t* region, cl_uint waits,
                          const cl_event* wait_list, cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto buffer = request.use(source);
  const Copy back = image_to_buffer(*request.use_image(target), origin, region, *buffer, offset);
  request.operation.command =
      Copy{back.target, back.in_target, back.source, back.in_source, back.extent};
  request.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE);
}

/// A buffer of `size` bytes that holds copies of `pixel` when the request starts.
std::shared_ptr<Buffer> buffer_of_pixels(Request& request, Context& context, const Bytes& pixel,
                                         std::uint64_t size) {
  if (!std::has_single_bit(pixel.size())) {
    Bytes all;
    all.reserve(size);
    while (all.size() < size) all.insert(all.end(), pixel.begin(), pixel.end());
    return unwrap(context.core.create_buffer(size, all.data()));
  }
  auto buffer = unwrap(context.core.create_buffer(size, nullptr));
  unwrap(buffer->make_resident());
  request.precede({.command = Fill{buffer->id(), 0, size, pixel}, .uses = {buffer}});
  return buffer;
}

void fill_image(cl_command_queue queue, cl_mem handle, const void* colour, const size_t* origin,
                const size_t* region, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  Request request(queue, waits, wait_list, event);
  const auto image = request.use_image(handle);
  require(colour != nullptr, CL_INVALID_VALUE, "the colour is null");
  const MemoryBox box = checked_box(*image, origin, region);
  Bytes pixel = pixel_of(image->image->shape.format, colour);
  const ByteRange range = range_of(box.in_buffer, box.extent);
  if (range.size() == box.extent.bytes() && std::has_single_bit(pixel.size())) {
    request.operation.command =
        Fill{image->core->id(), range.begin, range.size(), std::move(pixel)};
  } else {
    auto source = buffer_of_pixels(request, *image->context, pixel, box.extent.bytes());
    request.operation.command =
        Copy{source->id(), packed(box.extent), image->core->id(), box.in_buffer, box.extent};
    request.operation.uses.push_back(std::move(source));
  }
  request.submit(CL_COMMAND_FILL_IMAGE);
}

}  // namespace

void add_image_transfer_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clEnqueueReadImage, (transfer_image<Read, void, CL_COMMAND_READ_IMAGE>));
  SUREFOOT_OFFER(table, clEnqueueWriteImage,
                 (transfer_image<Write, const void, CL_COMMAND_WRITE_IMAGE>));
  SUREFOOT_OFFER(table, clEnqueueCopyImage, copy_image);
  SUREFOOT_OFFER(table, clEnqueueCopyImageToBuffer, copy_image_to_buffer);
  SUREFOOT_OFFER(table, clEnqueueCopyBufferToImage, copy_buffer_to_image);
  SUREFOOT_OFFER(table, clEnqueueFillImage, fill_image);
}

}  // namespace surefoot::icd
