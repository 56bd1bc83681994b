#include "backends/opencl/buffer_transfers.hpp"

#include <array>

namespace surefoot::driver {
namespace {

using Triple = std::array<std::size_t, 3>;

/// A layout as the ...Rect functions take it. A pitch of 0 is one that does not matter.
struct Side {
  Triple origin{};
  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;
};

/// Some drivers refuse an origin that lies outside its row or slice.
Side side_of(const Layout& layout, const Extent& extent) {
  const std::uint64_t slice_pitch = extent.slices > 1 ? layout.slice_pitch : 0;
  const std::uint64_t slice = slice_pitch != 0 ? layout.offset / slice_pitch : 0;
  const std::uint64_t rest = layout.offset - slice * slice_pitch;
  return {{rest % layout.row_pitch, rest / layout.row_pitch, slice}, layout.row_pitch, slice_pitch};
}

/// Whether OpenCL allows these pitches in one call.
bool is_regular(const Layout& layout, const Extent& extent) {
  if (extent.rows == 1) return extent.slices == 1;
  if (layout.row_pitch < extent.width) return false;
  return extent.slices == 1 || (layout.slice_pitch % layout.row_pitch == 0 &&
                                layout.slice_pitch >= extent.rows * layout.row_pitch);
}

/// Whether a regular box crosses the end of a row or slice, as the pitches divide its buffer.
bool wraps(const Layout& layout, const Extent& extent) {
  const Side side = side_of(layout, extent);
  return side.origin[0] + extent.width > side.row_pitch ||
         (extent.slices > 1 && (side.origin[1] + extent.rows) * side.row_pitch > side.slice_pitch);
}

/// A box that moves between two layouts.
struct Move {
  Layout first;
  Layout second;
  Extent extent;
  bool within_one_buffer = false;

  /// Drivers take boxes that interleave or wrap for boxes that overlap.
  [[nodiscard]] bool is_plainly_apart() const {
    const bool same_pitches = first.row_pitch == second.row_pitch &&
                              (extent.slices == 1 || first.slice_pitch == second.slice_pitch);
    const bool interleaves =
        first.offset < end_of(second, extent) && second.offset < end_of(first, extent);
    return same_pitches && !interleaves && !wraps(first, extent) && !wraps(second, extent);
  }
  [[nodiscard]] bool fits_one_call() const {
    return extent.is_one_row() || (is_regular(first, extent) && is_regular(second, extent) &&
                                   (!within_one_buffer || is_plainly_apart()));
  }
  [[nodiscard]] Triple region() const { return {extent.width, extent.rows, extent.slices}; }
};

/// Calls `enqueue_piece(move, &event)` for as few pieces as OpenCL allows, and keeps the last
/// event.
template <typename Enqueue>
Result<void> in_pieces(std::string_view function, const Move& move, OwnedEvent& event,
                       const Enqueue& enqueue_piece) {
  if (move.extent.bytes() == 0) return {};
  if (move.fits_one_call()) {
    cl_event made = nullptr;
    const cl_int status = enqueue_piece(move, &made);
    if (status != CL_SUCCESS || made == nullptr) return call_error(function, status);
    event.reset(made);
    return {};
  }
  const bool by_slice = move.extent.slices > 1;
  const auto pitch = by_slice ? &Layout::slice_pitch : &Layout::row_pitch;
  Move piece = move;
  const auto count = std::exchange(by_slice ? piece.extent.slices : piece.extent.rows, 1);
  for (std::uint64_t index = 0; index < count; ++index) {
    SUREFOOT_TRY(in_pieces(function, piece, event, enqueue_piece));
    piece.first.offset += move.first.*pitch;
    piece.second.offset += move.second.*pitch;
  }
  return {};
}

template <auto plain, auto rectangular, typename Transfer>
Result<void> with_host(std::string_view function, cl_command_queue queue, cl_mem buffer,
                       const Transfer& transfer, OwnedEvent& event) {
  const Move whole{transfer.in_buffer, transfer.in_host, transfer.extent};
  return in_pieces(function, whole, event, [&](const Move& move, cl_event* made) {
    std::byte* host = transfer.host.get() + move.second.offset;
    if (move.extent.is_one_row()) {
      return call<plain>(queue, buffer, CL_FALSE, move.first.offset, move.extent.width, host, 0,
                         nullptr, made);
    }
    const Side device = side_of(move.first, move.extent);
    const Side memory = side_of({0, move.second.row_pitch, move.second.slice_pitch}, move.extent);
    return call<rectangular>(queue, buffer, CL_FALSE, device.origin.data(), memory.origin.data(),
                             move.region().data(), device.row_pitch, device.slice_pitch,
                             memory.row_pitch, memory.slice_pitch, host, 0, nullptr, made);
  });
}

}  // namespace

Result<void> enqueue(cl_command_queue queue, cl_mem buffer, const Write& write, OwnedEvent& event) {
  return with_host<&Api::clEnqueueWriteBuffer, &Api::clEnqueueWriteBufferRect>(
      "clEnqueueWriteBuffer", queue, buffer, write, event);
}

Result<void> enqueue(cl_command_queue queue, cl_mem buffer, const Read& read, OwnedEvent& event) {
  return with_host<&Api::clEnqueueReadBuffer, &Api::clEnqueueReadBufferRect>(
      "clEnqueueReadBuffer", queue, buffer, read, event);
}

Result<void> enqueue(cl_command_queue queue, cl_mem source, cl_mem target, const Copy& copy,
                     OwnedEvent& event) {
  const Move whole{copy.in_source, copy.in_target, copy.extent, source == target};
  return in_pieces("clEnqueueCopyBuffer", whole, event, [&](const Move& move, cl_event* made) {
    if (move.extent.is_one_row()) {
      return call<&Api::clEnqueueCopyBuffer>(queue, source, target, move.first.offset,
                                             move.second.offset, move.extent.width, 0, nullptr,
                                             made);
    }
    const Side from = side_of(move.first, move.extent);
    const Side to = side_of(move.second, move.extent);
    return call<&Api::clEnqueueCopyBufferRect>(
        queue, source, target, from.origin.data(), to.origin.data(), move.region().data(),
        from.row_pitch, from.slice_pitch, to.row_pitch, to.slice_pitch, 0, nullptr, made);
  });
}

Result<void> enqueue(cl_command_queue queue, cl_mem buffer, const Fill& fill, OwnedEvent& event) {
  const Move range{.extent = {fill.size}};
  return in_pieces("clEnqueueFillBuffer", range, event, [&](const Move&, cl_event* made) {
    return call<&Api::clEnqueueFillBuffer>(queue, buffer, fill.pattern.data(), fill.pattern.size(),
                                           fill.offset, fill.size, 0, nullptr, made);
  });
}

}  // namespace surefoot::driver
