#include "backends/opencl/transfers.hpp"

#include <algorithm>
#include <bit>

#include "backends/opencl/buffer_transfers.hpp"

namespace surefoot::driver {
namespace {

constexpr std::uint64_t largest_scratch_piece = std::uint64_t{16} << 20;

bool has_no_gaps(const Layout& layout, const Extent& extent) {
  return (extent.rows == 1 || layout.row_pitch == extent.width) &&
         (extent.slices == 1 || layout.slice_pitch == extent.width * extent.rows);
}

/// Whether every driver copies between the two with clEnqueueCopyImage.
bool are_alike(const ImageShape& one, const ImageShape& other) {
  const auto has_planes = [](ImageType type) { return type >= ImageType::image2d; };
  return one.format == other.format &&
         (one.type == other.type || (has_planes(one.type) && has_planes(other.type)));
}

}  // namespace

template <auto slot, typename... Arguments>
Result<void> Transfers::send(std::string_view function, Arguments... arguments) {
  cl_event made = nullptr;
  const cl_int status = call<slot>(queue_, arguments..., 0, nullptr, &made);
  if (status != CL_SUCCESS || made == nullptr) return call_error(function, status);
  event_.reset(made);
  return {};
}

template <auto slot, typename Transfer>
Result<void> Transfers::with_host(std::string_view function, Direction direction, Storage image,
                                  const Transfer& transfer) {
  if (image.shape == nullptr) return driver::enqueue(queue_, image.handle, transfer, event_);
  const auto patches = patches_of(*image.shape, transfer.in_buffer, transfer.extent);
  // Drivers disagree on the pitches of arrays, so they are given none.
  if (patches.empty() || !has_no_gaps(transfer.in_host, transfer.extent)) {
    return through_scratch(
        direction, image, transfer.in_buffer, transfer.extent,
        [&](const Piece& piece, cl_mem scratch, const Layout& place) {
          const Transfer part{
              {}, place, piece.extent, transfer.host, piece.within(transfer.in_host)};
          return driver::enqueue(queue_, scratch, part, event_);
        });
  }
  for (const auto& [origin, region, bytes_before] : patches) {
    std::byte* host = transfer.host.get() + transfer.in_host.offset + bytes_before;
    SUREFOOT_TRY(
        send<slot>(function, image.handle, CL_FALSE, origin.data(), region.data(), 0, 0, host));
  }
  return {};
}

Result<void> Transfers::enqueue(Storage target, const Write& write) {
  return with_host<&Api::clEnqueueWriteImage>("clEnqueueWriteImage", Direction::to_image, target,
                                              write);
}

Result<void> Transfers::enqueue(Storage source, const Read& read) {
  return with_host<&Api::clEnqueueReadImage>("clEnqueueReadImage", Direction::from_image, source,
                                             read);
}

/// A driver fills with a colour, and only zeros are sure to come through that bit for bit.
Result<void> Transfers::enqueue(Storage target, const Fill& fill) {
  if (target.shape == nullptr) return driver::enqueue(queue_, target.handle, fill, event_);
  const bool is_zeros = std::ranges::count(fill.pattern, std::byte{0}) == std::ssize(fill.pattern);
  const auto patches = patches_of(*target.shape, {fill.offset}, {fill.size});
  if (patches.empty() || !is_zeros) {
    const Bytes pattern = is_zeros ? Bytes(1) : fill.pattern;
    return through_scratch(Direction::to_image, target, {fill.offset}, {fill.size},
                           [&](const Piece& piece, cl_mem scratch, const Layout& place) {
                             const Fill part{{}, place.offset, piece.extent.width, pattern};
                             return driver::enqueue(queue_, scratch, part, event_);
                           });
  }
  constexpr std::array<cl_uint, 4> zeros{};
  for (const Patch& patch : patches) {
    SUREFOOT_TRY(send<&Api::clEnqueueFillImage>("clEnqueueFillImage", target.handle, zeros.data(),
                                                patch.origin.data(), patch.region.data()));
  }
  return {};
}

Result<void> Transfers::enqueue(Storage source, Storage target, const Copy& copy) {
  if (source.shape != nullptr && target.shape != nullptr) {
    return between_images(source, target, copy);
  }
  if (source.shape != nullptr) {
    return with_buffer(Direction::from_image, source, copy.in_source, copy.extent, target.handle,
                       copy.in_target);
  }
  if (target.shape != nullptr) {
    return with_buffer(Direction::to_image, target, copy.in_target, copy.extent, source.handle,
                       copy.in_source);
  }
  return driver::enqueue(queue_, source.handle, target.handle, copy, event_);
}

Result<void> Transfers::with_buffer(Direction direction, Storage image, const Layout& in_image,
                                    const Extent& extent, cl_mem buffer, const Layout& in_buffer) {
  const auto patches = patches_of(*image.shape, in_image, extent);
  if (patches.empty() || !has_no_gaps(in_buffer, extent) ||
      in_buffer.offset % image.shape->format.pixel_size() != 0) {
    return through_scratch(
        direction, image, in_image, extent,
        [&](const Piece& piece, cl_mem scratch, const Layout& place) {
          const Layout own = piece.within(in_buffer);
          return direction == Direction::from_image
                     ? enqueue({scratch}, {buffer}, Copy{{}, place, {}, own, piece.extent})
                     : enqueue({buffer}, {scratch}, Copy{{}, own, {}, place, piece.extent});
        });
  }
  for (const Patch& patch : patches) {
    const std::size_t offset = in_buffer.offset + patch.bytes_before;
    Result<void> copied = direction == Direction::from_image
                              ? send<&Api::clEnqueueCopyImageToBuffer>(
                                    "clEnqueueCopyImageToBuffer", image.handle, buffer,
                                    patch.origin.data(), patch.region.data(), offset)
                              : send<&Api::clEnqueueCopyBufferToImage>(
                                    "clEnqueueCopyBufferToImage", buffer, image.handle, offset,
                                    patch.origin.data(), patch.region.data());
    // NVIDIA's driver 580 copies only the first layer of a 1D array.
    if (!copied && copied.error().code == CL_INVALID_VALUE &&
        image.shape->type == ImageType::image1d_array) {
      copied = through_host(direction, image, patch, buffer, offset);
    }
    SUREFOOT_TRY(copied);
  }
  return {};
}

Result<void> Transfers::through_host(Direction direction, Storage image, const Patch& patch,
                                     cl_mem buffer, std::size_t offset) {
  const auto& [width, height, depth] = patch.region;
  Bytes pixels(width * height * depth * image.shape->format.pixel_size());
  if (direction == Direction::from_image) {
    SUREFOOT_TRY(send<&Api::clEnqueueReadImage>("clEnqueueReadImage", image.handle, CL_TRUE,
                                                patch.origin.data(), patch.region.data(), 0, 0,
                                                pixels.data()));
    return send<&Api::clEnqueueWriteBuffer>("clEnqueueWriteBuffer", buffer, CL_TRUE, offset,
                                            pixels.size(), pixels.data());
  }
  SUREFOOT_TRY(send<&Api::clEnqueueReadBuffer>("clEnqueueReadBuffer", buffer, CL_TRUE, offset,
                                               pixels.size(), pixels.data()));
  return send<&Api::clEnqueueWriteImage>("clEnqueueWriteImage", image.handle, CL_TRUE,
                                         patch.origin.data(), patch.region.data(), 0, 0,
                                         pixels.data());
}

Result<void> Transfers::between_images(Storage source, Storage target, const Copy& copy) {
  const auto from = patches_of(*source.shape, copy.in_source, copy.extent);
  const auto to = patches_of(*target.shape, copy.in_target, copy.extent);
  if (from.size() == 1 && to.size() == 1 && from[0].region == to[0].region &&
      are_alike(*source.shape, *target.shape)) {
    return send<&Api::clEnqueueCopyImage>("clEnqueueCopyImage", source.handle, target.handle,
                                          from[0].origin.data(), to[0].origin.data(),
                                          from[0].region.data());
  }
  return through_scratch(Direction::from_image, source, copy.in_source, copy.extent,
                         [&](const Piece& piece, cl_mem scratch, const Layout& place) {
                           return with_buffer(Direction::to_image, target,
                                              piece.within(copy.in_target), piece.extent, scratch,
                                              place);
                         });
}

Result<void> Transfers::through_scratch(Direction direction, Storage image, const Layout& in_image,
                                        const Extent& extent, const PieceMover& move) {
  const std::uint64_t pixel = image.shape->format.pixel_size();
  const bool goes_by_rows = patches_of(*image.shape, in_image, extent).empty();
  const std::uint64_t limit =
      goes_by_rows ? std::min(extent.width, largest_scratch_piece) : largest_scratch_piece;
  Scratch& scratch = scratches_.at(scratches_in_use_++);
  for (std::uint64_t done = 0; done < extent.bytes();) {
    const Piece piece = next_piece(extent, done, limit);
    done += piece.extent.bytes();
    // The scratch holds whole pixels. Only a piece of one row can have less.
    Layout place = piece.within(in_image);
    const std::uint64_t lead = place.offset % pixel;
    place.offset -= lead;
    Extent pixels = piece.extent;
    pixels.width = (lead + pixels.width + pixel - 1) / pixel * pixel;
    const auto buffer = reserve(scratch, pixels.bytes());
    SUREFOOT_TRY(buffer);
    const auto copy_pixels = [&](Direction way) {
      return with_buffer(way, image, place, pixels, *buffer, packed(pixels));
    };
    if (direction == Direction::from_image || pixels.width != piece.extent.width) {
      SUREFOOT_TRY(copy_pixels(Direction::from_image));
    }
    SUREFOOT_TRY(move(piece, *buffer, packed(piece.extent, lead)));
    if (direction == Direction::to_image) SUREFOOT_TRY(copy_pixels(Direction::to_image));
  }
  --scratches_in_use_;
  return {};
}

/// The driver keeps a buffer that this replaces until its commands have ended.
Result<cl_mem> Transfers::reserve(Scratch& scratch, std::uint64_t size) {
  constexpr std::uint64_t smallest = std::uint64_t{64} << 10;
  if (size <= scratch.size) return scratch.buffer.get();
  size = std::max(smallest, size < largest_scratch_piece ? std::bit_ceil(size) : size);
  auto buffer = create<OwnedBuffer, &Api::clCreateBuffer>("clCreateBuffer", context_,
                                                          CL_MEM_READ_WRITE, size, nullptr);
  SUREFOOT_TRY(buffer);
  scratch = {*std::move(buffer), size};
  return scratch.buffer.get();
}

}  // namespace surefoot::driver
